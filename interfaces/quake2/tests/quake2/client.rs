//! As much of a Quake II client as it takes to join a server on this machine, stand still and chat.

use std::{net::UdpSocket, time::Duration};

const OUT_OF_BAND: [u8; 4] = [0xFF; 4];
const PORT_OF_CLIENT: u16 = 7;
/// The first bytes of a client's command, and of the server's greeting in protocol 34.
const COMMAND: u8 = 4;
const GREETING: [u8; 5] = [12, 34, 0, 0, 0];

pub(crate) struct Client {
    socket: UdpSocket,
    sent: u32,
    /// The last sequence number that came, under a bit that turns over with each reliable message.
    acknowledged: u32,
}

impl Client {
    pub(crate) fn join(port: u16, name: &str, skin: &str) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.connect(("127.0.0.1", port)).and(socket.set_read_timeout(Some(Duration::from_secs(10)))).unwrap();
        let mut client = Self { socket, sent: 0, acknowledged: 0 };
        let challenge = client.ask("getchallenge").split(' ').nth(1).unwrap().to_owned();
        let answer = client.ask(&format!("connect 34 {PORT_OF_CLIENT} {challenge} \"\\name\\{name}\\skin\\{skin}\""));
        assert!(answer.starts_with("client_connect"), "{answer}");
        client.command("new");
        let greeting = client.await_bytes(&GREETING);
        client.command(&format!("begin {}", i32::from_le_bytes(*greeting.first_chunk().unwrap())));
        client
    }

    fn receive(&self) -> Vec<u8> {
        let mut packet = vec![0; 4096];
        let length = self.socket.recv(&mut packet).unwrap();
        packet[..length].into()
    }

    fn ask(&self, question: &str) -> String {
        self.socket.send(&[&OUT_OF_BAND, question.as_bytes(), b"\n"].concat()).unwrap();
        String::from_utf8_lossy(&self.receive()[OUT_OF_BAND.len()..]).into()
    }

    fn send(&mut self, body: &[u8]) {
        self.sent += 1;
        let head = [&self.sent.to_le_bytes()[..], &self.acknowledged.to_le_bytes(), &PORT_OF_CLIENT.to_le_bytes()];
        self.socket.send(&[&head.concat(), body].concat()).unwrap();
    }

    pub(crate) fn command(&mut self, text: &str) {
        self.send(&[&[COMMAND], text.as_bytes(), &[0]].concat());
    }

    /// Takes the next packet, which in the game is one frame's.
    pub(crate) fn frame(&mut self) -> Vec<u8> {
        let packet = self.receive();
        let sequence = u32::from_le_bytes(*packet.first_chunk().unwrap());
        self.acknowledged = sequence ^ (self.acknowledged & 1 << 31);
        self.send(&[]);
        packet
    }

    /// What follows these bytes, in the first packet that has them.
    pub(crate) fn await_bytes(&mut self, bytes: &[u8]) -> Vec<u8> {
        let after = |packet: Vec<u8>| {
            Some(packet[packet.windows(bytes.len()).position(|it| it == bytes)? + bytes.len()..].to_vec())
        };
        (0..200).find_map(|_| after(self.frame())).expect("the server never sent it")
    }
}

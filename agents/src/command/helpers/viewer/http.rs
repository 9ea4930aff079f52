//! As much of HTTP as the viewer needs: one GET for each connection, on loopback, from whoever has the address.

use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    sync::Arc,
    thread,
    time::Duration,
};

use crate::command::helpers::failure::Failure;

/// A request is one line and a few headers. Cookies that other local servers have set come with it.
const MOST_REQUEST_BYTES: usize = 64 << 10;
const MOST_HEADERS: usize = 100;
const MOST_CONNECTIONS: usize = 256;
/// As much as the main thread has, on which `tercel why` works out the same reasons.
const STACK_BYTES: usize = 8 << 20;
const TIMEOUT: Duration = Duration::from_secs(10);

/// A request that has the token and the right host.
pub(super) struct Request {
    /// What follows the token.
    pub(super) path: String,
    query: Vec<(String, String)>,
}

impl Request {
    /// Every value that the query has for a name.
    pub(super) fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.query.iter().filter(move |pair| pair.0 == name).map(|pair| pair.1.as_str())
    }
}

pub(super) enum Response {
    Page(String),
    Json(String),
    /// A status, such as `404 Not Found`, and the cause in words.
    Error(&'static str, String),
}

impl Response {
    pub(super) fn bad_request(cause: impl Into<String>) -> Self {
        Self::Error("400 Bad Request", cause.into())
    }

    fn write(&self, stream: &mut TcpStream) -> io::Result<()> {
        let (status, kind, body) = match self {
            Self::Page(body) => ("200 OK", "text/html", body),
            Self::Json(body) => ("200 OK", "application/json", body),
            Self::Error(status, body) => (*status, "text/plain", body),
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close\r\n\
             Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\n\
             Cross-Origin-Resource-Policy: same-origin\r\nX-Frame-Options: DENY\r\n\r\n",
            body.len()
        );
        stream.write_all((head + body).as_bytes())
    }
}

/// What a request must name to be answered.
struct Address {
    port: u16,
    token: String,
}

impl Address {
    /// A page from elsewhere whose name has been pointed at this machine still sends that name.
    fn is_own_host(&self, host: &[u8]) -> bool {
        let port = if self.port == 80 { String::new() } else { format!(":{}", self.port) };
        ["127.0.0.1", "localhost"].iter().any(|name| host.eq_ignore_ascii_case(format!("{name}{port}").as_bytes()))
    }

    /// It takes as long wherever the first difference is.
    fn is_token(&self, word: &str) -> bool {
        let differences = word.bytes().zip(self.token.bytes()).fold(0, |all, (one, other)| all | (one ^ other));
        word.len() == self.token.len() && differences == 0
    }

    fn admit(&self, request: &httparse::Request) -> Result<Request, Response> {
        let hosts = Vec::from_iter(request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host")));
        let target = request.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (token, path) = path.strip_prefix('/').and_then(|path| path.split_once('/')).unwrap_or_default();
        if !matches!(hosts[..], [host] if self.is_own_host(host.value)) || !self.is_token(token) {
            return Err(Response::Error("403 Forbidden", "Open the whole address that the command printed.".into()));
        } else if request.method != Some("GET") {
            return Err(Response::Error("405 Method Not Allowed", "Only GET is answered.".into()));
        }
        Ok(Request { path: path.into(), query: form_urlencoded::parse(query.as_bytes()).into_owned().collect() })
    }

    fn read(&self, stream: &mut TcpStream) -> io::Result<Result<Request, Response>> {
        let (mut bytes, mut length) = (vec![0; MOST_REQUEST_BYTES], 0);
        loop {
            let count = stream.read(&mut bytes[length..])?;
            length += count;
            let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&bytes[..length]) {
                Ok(httparse::Status::Complete(_)) => return Ok(self.admit(&request)),
                Ok(httparse::Status::Partial) if count > 0 => {}
                _ => return Ok(Err(Response::bad_request("That is not a request, or it is too long."))),
            }
        }
    }

    fn serve(&self, mut stream: TcpStream, answer: impl Fn(&Request) -> Response) -> io::Result<()> {
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        let response = self.read(&mut stream)?.map_or_else(|refusal| refusal, |request| answer(&request));
        response.write(&mut stream)
    }
}

/// A port on loopback that has been taken, and is not yet answered.
pub(crate) struct Listener {
    socket: TcpListener,
    address: Address,
}

impl Listener {
    /// With no port, it takes any that is free.
    pub(crate) fn bind(port: Option<u16>) -> Result<Self, Failure> {
        let port = port.unwrap_or(0);
        let cannot = |error| Failure::input(format_args!("cannot listen on port {port}: {error}"));
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot)?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| Failure::input(format_args!("no random token: {error}")))?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        Ok(Self { address: Address { port: socket.local_addr().map_err(cannot)?.port(), token }, socket })
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.address.port, self.address.token)
    }

    /// Answers requests on threads of its own until the process ends.
    pub(super) fn answer(self, answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> io::Result<()> {
        let shared = Arc::new((self.address, answer));
        let accept = move || {
            for stream in self.socket.incoming().flatten().filter(|_| Arc::strong_count(&shared) <= MOST_CONNECTIONS) {
                let shared = shared.clone();
                // A connection that fails, or gets no thread, is simply closed.
                _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || shared.0.serve(stream, &shared.1));
            }
        };
        thread::Builder::new().name("tercel-viewer".into()).spawn(accept).map(drop)
    }
}

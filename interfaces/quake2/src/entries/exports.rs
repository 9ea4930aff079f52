//! The server's calls to the game, and the module's own calls to it for its bots.

use std::ffi::{c_char, c_int};

use super::globals::{server, with};
use crate::{
    foreign::{
        abi::{Edict, Exports, Text},
        server::string,
    },
    network::Call,
};

pub(super) fn intercepted(mut table: Exports) -> Exports {
    table.shut_down = shut_down;
    table.spawn_entities = spawn_entities;
    table.run_frame = run_frame;
    table.server_command = server_command;
    table.client_connect = client_connect;
    table.client_disconnect = client_disconnect;
    table.client_command = client_command;
    table
}

/// Makes the calls that safe code has queued.
fn make_calls() {
    let server = server();
    while let Some((slot, call)) = with(|module| module.network.next_call()).flatten() {
        let (Some(edict), game) = (server.address(slot), server.game) else { continue };
        // SAFETY: The edict is a client's, and the calls come in the order in which the server makes them for a person.
        unsafe {
            match call {
                Call::Enter(mut userinfo) => match (game.client_connect)(edict, userinfo.as_mut_ptr().cast()) {
                    0 => _ = with(|module| module.refuse(slot, &userinfo)),
                    _ => (game.client_begin)(edict),
                },
                Call::Think(mut command) => (game.client_think)(edict, &raw mut command),
                Call::Command => (game.client_command)(edict),
                Call::Leave => (game.client_disconnect)(edict),
            }
        }
    }
}

unsafe extern "C" fn shut_down() {
    with(|module| module.shut_down());
    // SAFETY: It is the server's own call, passed on as it came.
    unsafe { (server().game.shut_down)() }
}

unsafe extern "C" fn spawn_entities(map: Text, entities: Text, start: Text) {
    // SAFETY: The server gives strings.
    unsafe {
        with(|module| module.start_map(&server(), &string(map), &string(entities)));
        (server().game.spawn_entities)(map, entities, start);
    }
}

unsafe extern "C" fn run_frame() {
    with(|module| module.bots.think(&server(), &mut module.network));
    make_calls();
    // SAFETY: It is the server's own call, passed on as it came.
    unsafe { (server().game.run_frame)() };
    with(|module| module.network.hear_footsteps(&server()));
}

unsafe extern "C" fn server_command() {
    if with(|module| module.run_command(&server())) == Some(false) {
        // SAFETY: It is the server's own call, passed on as it came.
        unsafe { (server().game.server_command)() }
    }
    make_calls();
}

unsafe extern "C" fn client_connect(edict: *mut Edict, userinfo: *mut c_char) -> c_int {
    let slot = server().number_of(edict).unwrap_or(0);
    with(|module| module.bots.make_way(slot, &mut module.network));
    make_calls();
    // SAFETY: It is the server's own call, passed on as it came.
    let is_admitted = unsafe { (server().game.client_connect)(edict, userinfo) };
    with(|module| module.network.seat_person(slot, is_admitted != 0));
    is_admitted
}

unsafe extern "C" fn client_disconnect(edict: *mut Edict) {
    // SAFETY: It is the server's own call, passed on as it came.
    unsafe { (server().game.client_disconnect)(edict) };
    with(|module| module.network.seat_person(server().number_of(edict).unwrap_or(0), false));
}

unsafe extern "C" fn client_command(edict: *mut Edict) {
    with(|module| module.network.speaker = server().number_of(edict));
    // SAFETY: It is the server's own call, passed on as it came.
    unsafe { (server().game.client_command)(edict) };
    with(|module| module.network.speaker = None);
}

//! The game's calls to the server. The module listens in on them, and keeps back what is meant for a bot: a bot has no
//! network channel, and the server would write to one that is not there.

use std::ffi::{CStr, c_int};

use super::globals::{server, with};
use crate::{
    foreign::{
        abi::{Edict, Imports, Text, Vector},
        server::{Server, string},
    },
    network::MessagePart,
};

#[repr(C)]
struct Printers {
    to_all: unsafe extern "C" fn(c_int, Text),
    to_one: unsafe extern "C" fn(*mut Edict, c_int, Text),
    centred: unsafe extern "C" fn(*mut Edict, Text),
}

unsafe extern "C" {
    fn tercel_print_by(printers: *const Printers);
    fn tercel_print_to_all(level: c_int, format: Text, ...);
    fn tercel_print_to_one(edict: *mut Edict, level: c_int, format: Text, ...);
    fn tercel_print_centred(edict: *mut Edict, format: Text, ...);
}

pub(super) fn intercepted(mut table: Imports) -> Imports {
    // SAFETY: It copies the record.
    unsafe { tercel_print_by(&Printers { to_all: print_to_all, to_one: print_to_one, centred: print_centred }) };
    table.print_to_all = tercel_print_to_all;
    table.print_to_one = tercel_print_to_one;
    table.print_centred = tercel_print_centred;
    table.configure = configure;
    table.sound = sound;
    table.positioned_sound = positioned_sound;
    table.model_index = model_index;
    table.sound_index = sound_index;
    table.set_model = set_model;
    table.multicast = multicast;
    table.unicast = unicast;
    table.write_integer = [write_integer::<0>, write_integer::<1>, write_integer::<2>, write_integer::<3>];
    table.write_float = write_float;
    table.write_angle = write_angle;
    table.write_string = write_string;
    table.write_position = write_position;
    table.write_direction = write_direction;
    table.word_count = word_count;
    table.word = word;
    table.words = words;
    table
}

/// The slot of the bot that has this edict.
fn bot(edict: *const Edict) -> Option<usize> {
    server().number_of(edict).filter(|&slot| with(|module| module.network.has_bot(slot)) == Some(true))
}

unsafe extern "C" fn print_to_all(level: c_int, text: Text) {
    // SAFETY: It is the game's own call, passed on as it came.
    unsafe {
        with(|module| module.network.announce(level, string(text)));
        (server().imports.print_to_all)(level, c"%s".as_ptr(), text);
    }
}

unsafe extern "C" fn print_to_one(edict: *mut Edict, level: c_int, text: Text) {
    // SAFETY: It is the game's own call, passed on as it came.
    unsafe {
        match bot(edict) {
            Some(slot) => _ = with(|module| module.network.print(slot, level, string(text))),
            None => (server().imports.print_to_one)(edict, level, c"%s".as_ptr(), text),
        }
    }
}

unsafe extern "C" fn print_centred(edict: *mut Edict, text: Text) {
    if bot(edict).is_none() {
        // SAFETY: It is the game's own call, passed on as it came.
        unsafe { (server().imports.print_centred)(edict, c"%s".as_ptr(), text) }
    }
}

unsafe extern "C" fn sound(edict: *mut Edict, channel: c_int, sound: c_int, volume: f32, fading: f32, delay: f32) {
    with(|module| module.network.hear(&server(), (server().number_of(edict), None), sound, [volume, fading]));
    // SAFETY: It is the game's own call, passed on as it came.
    unsafe { (server().imports.sound)(edict, channel, sound, volume, fading, delay) }
}

unsafe extern "C" fn positioned_sound(
    origin: *const Vector,
    edict: *mut Edict,
    channel: c_int,
    sound: c_int,
    volume: f32,
    fading: f32,
    delay: f32,
) {
    // SAFETY: It is the game's own call, passed on as it came.
    unsafe {
        let source = (server().number_of(edict), origin.as_ref().copied());
        with(|module| module.network.hear(&server(), source, sound, [volume, fading]));
        (server().imports.positioned_sound)(origin, edict, channel, sound, volume, fading, delay);
    }
}

unsafe extern "C" fn configure(index: c_int, text: Text) {
    // SAFETY: It is the game's own call, passed on as it came.
    unsafe {
        (server().imports.configure)(index, text);
        with(|module| module.network.names.configure(index, string(text)));
    }
}

unsafe extern "C" fn model_index(name: Text) -> c_int {
    // SAFETY: It is the game's own call, passed on as it came.
    unsafe {
        let index = (server().imports.model_index)(name);
        with(|module| module.network.names.add_model(index, || string(name)));
        index
    }
}

unsafe extern "C" fn sound_index(name: Text) -> c_int {
    // SAFETY: It is the game's own call, passed on as it came.
    unsafe {
        let index = (server().imports.sound_index)(name);
        with(|module| module.network.names.add_sound(index, || string(name)));
        index
    }
}

unsafe extern "C" fn set_model(edict: *mut Edict, name: Text) {
    // SAFETY: It is the game's own call, passed on as it came. The server has just written to the edict.
    unsafe {
        (server().imports.set_model)(edict, name);
        with(|module| module.network.names.add_model((*edict).state.model, || string(name)));
    }
}

/// A message is held back until it is sent, since only then is it known whom it is for.
fn write(part: impl FnOnce() -> MessagePart) {
    with(|module| module.network.message.push(part()));
}

unsafe extern "C" fn write_integer<const WIDTH: usize>(number: c_int) {
    write(|| MessagePart::Integer(WIDTH, number));
}

unsafe extern "C" fn write_float(number: f32) {
    write(|| MessagePart::Float(number));
}

unsafe extern "C" fn write_angle(degrees: f32) {
    write(|| MessagePart::Angle(degrees));
}

unsafe extern "C" fn write_string(text: Text) {
    // SAFETY: It is the game's own call, passed on as it came. The server takes null for an empty string.
    write(|| MessagePart::String(if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } }.into()));
}

unsafe extern "C" fn write_position(position: *const Vector) {
    // SAFETY: It is the game's own call, passed on as it came.
    write(|| MessagePart::Position(unsafe { position.as_ref() }.copied().unwrap_or_default()));
}

unsafe extern "C" fn write_direction(direction: *const Vector) {
    // SAFETY: It is the game's own call, passed on as it came.
    write(|| MessagePart::Direction(unsafe { direction.as_ref() }.copied()));
}

fn pass_on(server: &Server, message: &mut Vec<MessagePart>) {
    let imports = &server.imports;
    for part in message.drain(..) {
        // SAFETY: These only add to the server's buffer, from values that outlive the call.
        unsafe {
            match &part {
                MessagePart::Integer(width, number) => imports.write_integer[*width](*number),
                MessagePart::Float(number) => (imports.write_float)(*number),
                MessagePart::Angle(degrees) => (imports.write_angle)(*degrees),
                MessagePart::String(text) => (imports.write_string)(text.as_ptr()),
                MessagePart::Position(position) => (imports.write_position)(position),
                MessagePart::Direction(way) => {
                    (imports.write_direction)(way.as_ref().map_or(std::ptr::null(), |way| way))
                }
            }
        }
    }
}

unsafe extern "C" fn multicast(origin: *const Vector, reach: c_int) {
    // SAFETY: It is the game's own call, passed on as it came.
    unsafe {
        with(|module| {
            if let Some(&origin) = origin.as_ref() {
                module.network.hear_message(origin);
            }
            pass_on(&server(), &mut module.network.message);
        });
        (server().imports.multicast)(origin, reach);
    }
}

unsafe extern "C" fn unicast(edict: *mut Edict, is_reliable: c_int) {
    if let Some(slot) = bot(edict) {
        with(|module| module.network.deliver(slot));
    } else {
        with(|module| pass_on(&server(), &mut module.network.message));
        // SAFETY: It is the game's own call, passed on as it came.
        unsafe { (server().imports.unicast)(edict, is_reliable) }
    }
}

// While a bot's command is carried out, the game reads its words and not the server's.

unsafe extern "C" fn word_count() -> c_int {
    let own = with(|module| Some(module.network.command.as_ref()?.count())).flatten();
    // SAFETY: It is the game's own call, passed on as it came.
    own.unwrap_or_else(|| unsafe { (server().imports.word_count)() })
}

unsafe extern "C" fn word(place: c_int) -> Text {
    let own = with(|module| Some(module.network.command.as_mut()?.word(place))).flatten();
    // SAFETY: It is the game's own call, passed on as it came.
    own.unwrap_or_else(|| unsafe { (server().imports.word)(place) })
}

unsafe extern "C" fn words() -> Text {
    let own = with(|module| Some(module.network.command.as_mut()?.rest())).flatten();
    // SAFETY: It is the game's own call, passed on as it came.
    own.unwrap_or_else(|| unsafe { (server().imports.words)() })
}

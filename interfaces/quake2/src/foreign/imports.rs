//! The game's calls to the server. The module listens in on them, and keeps back what is meant for a bot: a bot has no
//! network channel, and the server would write to one that is not there.

use std::ffi::{CStr, c_int};

use super::{
    Server,
    abi::{Edict, Imports, Text, Vector},
    server, string, with,
};
use crate::post::Piece;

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
    (table.print_to_all, table.print_to_one) = (tercel_print_to_all, tercel_print_to_one);
    (table.print_centred, table.configure) = (tercel_print_centred, configure);
    (table.sound, table.positioned_sound) = (sound, positioned_sound);
    (table.model_index, table.sound_index, table.set_model) = (model_index, sound_index, set_model);
    (table.multicast, table.unicast) = (multicast, unicast);
    table.write_integer = [write_integer::<0>, write_integer::<1>, write_integer::<2>, write_integer::<3>];
    (table.write_float, table.write_angle, table.write_string) = (write_float, write_angle, write_string);
    (table.write_position, table.write_direction) = (write_position, write_direction);
    (table.word_count, table.word, table.words) = (word_count, word, words);
    table
}

/// The slot of the bot that has this edict.
fn bot(edict: *const Edict) -> Option<usize> {
    server().number_of(edict).filter(|&slot| with(|module| module.post.has_bot(slot)) == Some(true))
}

unsafe extern "C" fn print_to_all(level: c_int, text: Text) {
    // SAFETY: In each of these functions the arguments are as the server's own would get them, and go on to that.
    unsafe {
        with(|module| module.post.announce(level, string(text)));
        (server().imports.print_to_all)(level, c"%s".as_ptr(), text);
    }
}

unsafe extern "C" fn print_to_one(edict: *mut Edict, level: c_int, text: Text) {
    // SAFETY: As above.
    unsafe {
        match bot(edict) {
            Some(slot) => _ = with(|module| module.post.print(slot, level, string(text))),
            None => (server().imports.print_to_one)(edict, level, c"%s".as_ptr(), text),
        }
    }
}

unsafe extern "C" fn print_centred(edict: *mut Edict, text: Text) {
    if bot(edict).is_none() {
        // SAFETY: As above.
        unsafe { (server().imports.print_centred)(edict, c"%s".as_ptr(), text) }
    }
}

unsafe extern "C" fn sound(edict: *mut Edict, channel: c_int, sound: c_int, volume: f32, fading: f32, delay: f32) {
    with(|module| module.post.hear(&server(), (server().number_of(edict), None), sound, [volume, fading]));
    // SAFETY: As above.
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
    // SAFETY: As above.
    unsafe {
        let source = (server().number_of(edict), origin.as_ref().copied());
        with(|module| module.post.hear(&server(), source, sound, [volume, fading]));
        (server().imports.positioned_sound)(origin, edict, channel, sound, volume, fading, delay);
    }
}

unsafe extern "C" fn configure(index: c_int, text: Text) {
    // SAFETY: As above.
    unsafe {
        (server().imports.configure)(index, text);
        with(|module| module.post.names.configure(index, string(text)));
    }
}

unsafe extern "C" fn model_index(name: Text) -> c_int {
    // SAFETY: As above.
    unsafe {
        let index = (server().imports.model_index)(name);
        with(|module| module.post.names.add_model(index, || string(name)));
        index
    }
}

unsafe extern "C" fn sound_index(name: Text) -> c_int {
    // SAFETY: As above.
    unsafe {
        let index = (server().imports.sound_index)(name);
        with(|module| module.post.names.add_sound(index, || string(name)));
        index
    }
}

unsafe extern "C" fn set_model(edict: *mut Edict, name: Text) {
    // SAFETY: As above. The server has just written to the edict.
    unsafe {
        (server().imports.set_model)(edict, name);
        with(|module| module.post.names.add_model((*edict).state.model, || string(name)));
    }
}

/// A message is held back until it is sent, since only then is it known whom it is for.
fn write(piece: impl FnOnce() -> Piece) {
    with(|module| module.post.message.push(piece()));
}

unsafe extern "C" fn write_integer<const WIDTH: usize>(number: c_int) {
    write(|| Piece::Integer(WIDTH, number));
}

unsafe extern "C" fn write_float(number: f32) {
    write(|| Piece::Float(number));
}

unsafe extern "C" fn write_angle(degrees: f32) {
    write(|| Piece::Angle(degrees));
}

unsafe extern "C" fn write_string(text: Text) {
    // SAFETY: As above. The server takes null for an empty string.
    write(|| Piece::String(if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } }.into()));
}

unsafe extern "C" fn write_position(position: *const Vector) {
    // SAFETY: As above.
    write(|| Piece::Position(unsafe { position.as_ref() }.copied().unwrap_or_default()));
}

unsafe extern "C" fn write_direction(direction: *const Vector) {
    // SAFETY: As above.
    write(|| Piece::Direction(unsafe { direction.as_ref() }.copied()));
}

fn pass_on(server: &Server, message: &mut Vec<Piece>) {
    let imports = &server.imports;
    for piece in message.drain(..) {
        // SAFETY: These only add to the server's buffer, from values that outlive the call.
        unsafe {
            match &piece {
                Piece::Integer(width, number) => imports.write_integer[*width](*number),
                Piece::Float(number) => (imports.write_float)(*number),
                Piece::Angle(degrees) => (imports.write_angle)(*degrees),
                Piece::String(text) => (imports.write_string)(text.as_ptr()),
                Piece::Position(position) => (imports.write_position)(position),
                Piece::Direction(way) => (imports.write_direction)(way.as_ref().map_or(std::ptr::null(), |way| way)),
            }
        }
    }
}

unsafe extern "C" fn multicast(origin: *const Vector, reach: c_int) {
    // SAFETY: As above.
    unsafe {
        with(|module| {
            origin.as_ref().into_iter().for_each(|&origin| module.post.hear_message(origin));
            pass_on(&server(), &mut module.post.message);
        });
        (server().imports.multicast)(origin, reach);
    }
}

unsafe extern "C" fn unicast(edict: *mut Edict, is_reliable: c_int) {
    if let Some(slot) = bot(edict) {
        with(|module| module.post.deliver(slot));
    } else {
        with(|module| pass_on(&server(), &mut module.post.message));
        // SAFETY: As above.
        unsafe { (server().imports.unicast)(edict, is_reliable) }
    }
}

// While a bot's command is carried out, the game reads its words and not the server's.

unsafe extern "C" fn word_count() -> c_int {
    let own = with(|module| Some(module.post.command.as_ref()?.count())).flatten();
    // SAFETY: As above.
    own.unwrap_or_else(|| unsafe { (server().imports.word_count)() })
}

unsafe extern "C" fn word(place: c_int) -> Text {
    let own = with(|module| Some(module.post.command.as_mut()?.word(place))).flatten();
    // SAFETY: As above.
    own.unwrap_or_else(|| unsafe { (server().imports.word)(place) })
}

unsafe extern "C" fn words() -> Text {
    let own = with(|module| Some(module.post.command.as_mut()?.rest())).flatten();
    // SAFETY: As above.
    own.unwrap_or_else(|| unsafe { (server().imports.words)() })
}

//! Version 3 of the binary interface between a Quake II server and its game module.
//!
//! Of an edict and a client only the start is declared: the part that the server reads too.

use std::{
    ffi::{c_char, c_int, c_void},
    mem::offset_of,
};

pub(crate) const VERSION: c_int = 3;
/// The room for a client's settings.
pub(crate) const USERINFO: usize = 512;

pub(crate) type Vector = [f32; 3];
pub(crate) type Text = *const c_char;
/// A function that is only passed on.
type Unread = *const c_void;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntityState {
    number: c_int,
    pub(crate) origin: Vector,
    /// Pitch downwards, yaw and roll.
    pub(crate) angles: Vector,
    /// Where it was a frame ago.
    pub(crate) old_origin: Vector,
    pub(crate) model: c_int,
    other_models: [c_int; 3],
    frame: c_int,
    /// A player's has the number of its weapon in its second byte.
    pub(crate) skin: c_int,
    pub(crate) effects: u32,
    render: c_int,
    solid: c_int,
    sound: c_int,
    pub(crate) event: c_int,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Movement {
    pub(crate) kind: c_int,
    origin: [i16; 3],
    /// In eighths of a unit a second.
    pub(crate) velocity: [i16; 3],
    pub(crate) flags: u8,
    time: u8,
    gravity: i16,
    /// What the game adds to the angles of a command.
    pub(crate) delta_angles: [i16; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PlayerState {
    pub(crate) movement: Movement,
    pub(crate) view_angles: Vector,
    view_offset: Vector,
    pub(crate) kick_angles: Vector,
    gun_angles: Vector,
    gun_offset: Vector,
    pub(crate) gun_model: c_int,
    gun_frame: c_int,
    blend: [f32; 4],
    field_of_view: f32,
    render: c_int,
    pub(crate) stats: [i16; 32],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edict {
    pub(crate) state: EntityState,
    pub(crate) client: *const PlayerState,
    pub(crate) is_in_use: c_int,
    link_count: c_int,
    area: [Unread; 2],
    cluster_count: c_int,
    clusters: [c_int; 16],
    head_node: c_int,
    areas: [c_int; 2],
    pub(crate) flags: c_int,
    pub(crate) mins: Vector,
    pub(crate) maxs: Vector,
    bounds: [Vector; 3],
    solid: c_int,
    clip_mask: c_int,
    owner: Unread,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct UserCommand {
    pub(crate) milliseconds: u8,
    pub(crate) buttons: u8,
    pub(crate) angles: [i16; 3],
    /// Forward, to the right and up.
    pub(crate) moves: [i16; 3],
    pub(crate) impulse: u8,
    pub(crate) light: u8,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trace {
    pub(crate) is_all_solid: c_int,
    pub(crate) starts_solid: c_int,
    pub(crate) fraction: f32,
    pub(crate) end: Vector,
    pub(crate) normal: Vector,
    distance: f32,
    plane_kind: [u8; 4],
    surface: Unread,
    pub(crate) contents: c_int,
    pub(crate) edict: *const Edict,
}

#[repr(C)]
pub(crate) struct Variable {
    name: Text,
    pub(crate) string: Text,
}

/// What the server does for the game.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Imports {
    pub(crate) print_to_all: unsafe extern "C" fn(c_int, Text, ...),
    pub(crate) print_to_console: unsafe extern "C" fn(Text, ...),
    pub(crate) print_to_one: unsafe extern "C" fn(*mut Edict, c_int, Text, ...),
    pub(crate) print_centred: unsafe extern "C" fn(*mut Edict, Text, ...),
    pub(crate) sound: unsafe extern "C" fn(*mut Edict, c_int, c_int, f32, f32, f32),
    pub(crate) positioned_sound: unsafe extern "C" fn(*const Vector, *mut Edict, c_int, c_int, f32, f32, f32),
    pub(crate) configure: unsafe extern "C" fn(c_int, Text),
    error: Unread,
    pub(crate) model_index: unsafe extern "C" fn(Text) -> c_int,
    pub(crate) sound_index: unsafe extern "C" fn(Text) -> c_int,
    image_index: Unread,
    pub(crate) set_model: unsafe extern "C" fn(*mut Edict, Text),
    pub(crate) trace:
        unsafe extern "C" fn(*const Vector, *const Vector, *const Vector, *const Vector, *const Edict, c_int) -> Trace,
    pub(crate) contents: unsafe extern "C" fn(*const Vector) -> c_int,
    visibility_and_areas: [Unread; 4],
    linking_and_movement: [Unread; 4],
    pub(crate) multicast: unsafe extern "C" fn(*const Vector, c_int),
    pub(crate) unicast: unsafe extern "C" fn(*mut Edict, c_int),
    /// A character, a byte, a short and a long.
    pub(crate) write_integer: [unsafe extern "C" fn(c_int); 4],
    pub(crate) write_float: unsafe extern "C" fn(f32),
    pub(crate) write_string: unsafe extern "C" fn(Text),
    pub(crate) write_position: unsafe extern "C" fn(*const Vector),
    pub(crate) write_direction: unsafe extern "C" fn(*const Vector),
    pub(crate) write_angle: unsafe extern "C" fn(f32),
    memory: [Unread; 3],
    pub(crate) variable: unsafe extern "C" fn(Text, Text, c_int) -> *const Variable,
    variable_setters: [Unread; 2],
    pub(crate) word_count: unsafe extern "C" fn() -> c_int,
    pub(crate) word: unsafe extern "C" fn(c_int) -> Text,
    /// All but the first.
    pub(crate) words: unsafe extern "C" fn() -> Text,
    add_command: Unread,
    debug_graph: Unread,
}

/// What the game does for the server.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Exports {
    pub(crate) version: c_int,
    init: Unread,
    pub(crate) shut_down: unsafe extern "C" fn(),
    pub(crate) spawn_entities: unsafe extern "C" fn(Text, Text, Text),
    saving: [Unread; 4],
    pub(crate) client_connect: unsafe extern "C" fn(*mut Edict, *mut c_char) -> c_int,
    pub(crate) client_begin: unsafe extern "C" fn(*mut Edict),
    client_userinfo_changed: Unread,
    pub(crate) client_disconnect: unsafe extern "C" fn(*mut Edict),
    pub(crate) client_command: unsafe extern "C" fn(*mut Edict),
    pub(crate) client_think: unsafe extern "C" fn(*mut Edict, *mut UserCommand),
    pub(crate) run_frame: unsafe extern "C" fn(),
    pub(crate) server_command: unsafe extern "C" fn(),
    pub(crate) edicts: *mut u8,
    pub(crate) edict_size: c_int,
    pub(crate) edict_count: c_int,
    most_edicts: c_int,
}

/// Each number is what a C compiler gives for Yamagi Quake II's headers.
macro_rules! check_layouts {
    ($($kind:ty: $size:literal $(, $field:ident at $offset:literal)*;)*) => {
        $(const _: () = assert!(size_of::<$kind>() == $size $(&& offset_of!($kind, $field) == $offset)*);)*
    };
}

check_layouts! {
    EntityState: 84, model at 40, skin at 60, event at 80;
    Movement: 28, flags at 16, delta_angles at 20;
    PlayerState: 184, kick_angles at 52, gun_model at 88, stats at 120;
    UserCommand: 16, moves at 8;
}

#[cfg(target_pointer_width = "64")]
check_layouts! {
    Edict: 280, client at 88, is_in_use at 96, flags at 200, mins at 204, solid at 264;
    Trace: 72, end at 12, normal at 24, edict at 64;
    Variable: 16, string at 8;
    Imports: 352, trace at 96, multicast at 176, variable at 288, words at 328;
    Exports: 152, client_connect at 64, edicts at 128, edict_count at 140;
}

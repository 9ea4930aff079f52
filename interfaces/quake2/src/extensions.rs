//! Q2PRO's extensions of the game interface, under which a bot would misread the game.

use crate::foreign::server::Server;

/// Bits of the variables `sv_features` and `g_features`, in which the server and the game say what each can do.
const VARIABLE_FRAME_RATE: u32 = 1 << 11;
const PROTOCOL_EXTENSIONS: u32 = 1 << 15;

/// Says why no bot can play here, if none can. The answer holds from the start of a map to its end.
pub(crate) fn check(server: &Server) -> Result<(), String> {
    let agreed = server.number(c"sv_features") & server.number(c"g_features");
    if agreed & PROTOCOL_EXTENSIONS != 0 {
        // They give the names of players and items other numbers.
        return Err("bots cannot play under Q2PRO's protocol extensions; turn them off in the game \
            (`g_protocol_extensions 0` in Q2PRO's own) and restart the server"
            .into());
    }
    // The server rounds its rate down to a multiple of ten.
    match (agreed & VARIABLE_FRAME_RATE != 0).then(|| server.number(c"sv_fps")) {
        Some(rate @ 20..) => {
            Err(format!("bots play at 10 frames a second, but `sv_fps` is {rate}; set it to 10 and restart the server"))
        }
        _ => Ok(()),
    }
}

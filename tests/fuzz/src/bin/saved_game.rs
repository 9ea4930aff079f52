#![no_main]

tercel_fuzz::fuzz!(SAVED_GAME);

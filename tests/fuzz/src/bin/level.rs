#![no_main]

tercel_fuzz::fuzz!(LEVEL);

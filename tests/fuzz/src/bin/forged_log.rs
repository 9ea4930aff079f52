#![no_main]

tercel_fuzz::fuzz!(FORGED_LOG);

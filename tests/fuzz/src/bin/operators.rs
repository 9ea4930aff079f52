#![no_main]

tercel_fuzz::fuzz!(OPERATORS);

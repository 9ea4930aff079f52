//! The game's functions, for rules to call.

use std::{
    ffi::{CString, c_char, c_void},
    ptr,
};

use tercel::{Symbol, program::Constant};

use crate::status::{IS_IN_FUNCTION, c_string, optional_text};

/// Which field of a `TercelValue` counts.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TercelValueKind {
    /// None does. As a result, it drops the action that needed a value.
    Nothing = 0,
    /// `integer`.
    Integer = 1,
    /// `number`.
    Number = 2,
    /// `text`. A flag is `yes` or `no`, and an identifier is its name.
    Text = 3,
    /// Only for a result: the function has failed, and `text` says why. That becomes a warning which names the rule.
    Error = 4,
}

/// An argument or the result of one of the game's functions.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TercelValue {
    /// A `TercelValueKind`.
    pub kind: u32,
    /// A whole number.
    pub integer: i64,
    /// A real number. In an argument that is an integer, it has that too.
    pub number: f64,
    /// An argument's lasts until the function returns. A result's is copied just after that, on the same thread.
    pub text: *const c_char,
}

/// A function that rules call, on any thread and on several at once. It must not unwind, and it cannot call Tercel.
/// `result` starts as nothing.
pub type TercelFunction = Option<
    unsafe extern "C" fn(context: *mut c_void, arguments: *const TercelValue, count: usize, result: *mut TercelValue),
>;

/// Frees a function's context, on any thread. It cannot call Tercel.
pub type TercelRelease = Option<unsafe extern "C" fn(context: *mut c_void)>;

pub(crate) struct HostFunction {
    pub(crate) function: unsafe extern "C" fn(*mut c_void, *const TercelValue, usize, *mut TercelValue),
    pub(crate) context: *mut c_void,
    pub(crate) release: TercelRelease,
}

// The header tells the game that its context is used on any thread.
unsafe impl Send for HostFunction {}
unsafe impl Sync for HostFunction {}

/// Runs the game's code, which would wait for ever if it asked for a lock that its caller holds.
fn in_game(work: impl FnOnce()) {
    let was_inside = IS_IN_FUNCTION.replace(true);
    work();
    IS_IN_FUNCTION.set(was_inside);
}

impl HostFunction {
    pub(crate) fn call(&self, arguments: &[Symbol<'_>]) -> Result<Option<Constant>, String> {
        // The arguments point into these.
        let mut texts = Vec::new();
        let arguments: Vec<_> = arguments.iter().map(|&symbol| TercelValue::new(symbol, &mut texts)).collect();
        let mut result = TercelValue::NOTHING;
        in_game(|| unsafe { (self.function)(self.context, arguments.as_ptr(), arguments.len(), &raw mut result) });
        unsafe { result.read() }
    }
}

impl Drop for HostFunction {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            in_game(|| unsafe { release(self.context) });
        }
    }
}

impl TercelValue {
    const NOTHING: Self = Self { kind: TercelValueKind::Nothing as u32, integer: 0, number: 0.0, text: ptr::null() };

    fn new(symbol: Symbol<'_>, texts: &mut Vec<CString>) -> Self {
        let of = |kind: TercelValueKind| Self { kind: kind as u32, ..Self::NOTHING };
        match symbol {
            Symbol::Integer(integer) => Self { integer, number: integer as f64, ..of(TercelValueKind::Integer) },
            Symbol::Float(number) => Self { number, ..of(TercelValueKind::Number) },
            other => {
                let text = texts.push_mut(c_string(&other.to_string()));
                Self { text: text.as_ptr(), ..of(TercelValueKind::Text) }
            }
        }
    }

    unsafe fn read(self) -> Result<Option<Constant>, String> {
        use TercelValueKind::*;
        let text =
            || unsafe { optional_text(self.text, "text") }.ok().flatten().ok_or("its text is null, or not UTF-8");
        match [Nothing, Integer, Number, Text, Error].get(self.kind as usize) {
            Some(Nothing) => Ok(None),
            Some(Integer) => Ok(Some(self.integer.into())),
            Some(Number) => Ok(Some(self.number.into())),
            Some(Text) => Ok(Some(text()?.into())),
            Some(Error) => Err(text()?.into()),
            None => Err(format!("its result is of the unknown kind {}", self.kind)),
        }
    }
}

//! Status codes, and the message that goes with the last failure.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use coucal::{BuildError, InsertError, LoadError, PatchError};

/// The outcome of a call. Later versions may add codes.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum Status {
    CoucalOk = 0,
    CoucalNullPointer = 1,
    CoucalInvalidArgument = 2,
    /// The filter has no room for the key.
    CoucalFull = 3,
    CoucalOutOfMemory = 4,
    /// A file could not be read or written.
    CoucalIo = 5,
    /// The bytes are not a filter or a patch, or are damaged, or need a newer version.
    CoucalBadFile = 6,
    /// A view cannot change, and not every kind can remove keys or tell the time.
    CoucalUnsupported = 7,
    /// A fault in coucal. Free the filter, and please report it.
    CoucalInternal = 8,
    /// The text is not of the filter's key type.
    CoucalInvalidKey = 9,
    /// The patch is for other contents, or has been applied already.
    CoucalWrongPatch = 10,
}

pub struct Failure(Status, String);

impl Failure {
    #[cold]
    pub fn new(status: Status, cause: impl Display) -> Self {
        Self(status, cause.to_string())
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        let is_memory = matches!(error, BuildError::OutOfMemory { .. });
        Self::new(if is_memory { Status::CoucalOutOfMemory } else { Status::CoucalInvalidArgument }, error)
    }
}

impl From<InsertError> for Failure {
    fn from(error: InsertError) -> Self {
        let status = match error {
            InsertError::OutOfMemory => Status::CoucalOutOfMemory,
            InsertError::InvalidKey(_) => Status::CoucalInvalidKey,
            InsertError::LifetimeTooLong => Status::CoucalInvalidArgument,
            _ => Status::CoucalFull,
        };
        Self::new(status, error)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        let status = match error {
            LoadError::Io(_) => Status::CoucalIo,
            LoadError::OutOfMemory { .. } => Status::CoucalOutOfMemory,
            _ => Status::CoucalBadFile,
        };
        Self::new(status, error)
    }
}

impl From<PatchError> for Failure {
    fn from(error: PatchError) -> Self {
        let status = match error {
            PatchError::Refused(cause) => return cause.into(),
            PatchError::Unsupported(_) => Status::CoucalUnsupported,
            PatchError::Mismatch { .. } => Status::CoucalInvalidArgument,
            PatchError::AlreadyApplied | PatchError::OtherContents => Status::CoucalWrongPatch,
            _ => Status::CoucalBadFile,
        };
        Self::new(status, error)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function. No panic gets past it.
#[inline(always)]
pub fn guarded(body: impl FnOnce() -> Result<(), Failure>) -> Status {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    match outcome.unwrap_or_else(|_| Err(Failure::new(Status::CoucalInternal, "internal error in coucal"))) {
        Ok(()) => Status::CoucalOk,
        Err(Failure(status, message)) => {
            let _thread_may_be_ending =
                LAST_ERROR.try_with(|last| last.replace(CString::new(message).unwrap_or_default()));
            status
        }
    }
}

/// The cause of this thread's last failure, or "". It is valid until the thread's next failure. Do not free it.
// SAFETY: exported names all start with `coucal_`, and each is defined once.
#[unsafe(no_mangle)]
pub extern "C" fn coucal_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

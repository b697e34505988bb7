//! What a `coucal_filter` points to.

use coucal::{AnyFilter, AnyView, ExpiringFilter, Filter, FilterMut, Key, KeyType};

use crate::status::{Failure, Status};

/// A filter of any kind, or a view of a saved one.
pub struct Handle(pub(crate) Contents);

#[allow(clippy::large_enum_variant, reason = "a handle is boxed already")]
pub(crate) enum Contents {
    Owned(AnyFilter),
    /// The caller keeps the bytes alive and unchanged until the handle is freed.
    View(AnyView<&'static [u8]>),
}

impl Handle {
    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            Contents::Owned(filter) => filter.len(),
            Contents::View(view) => view.len(),
        }
    }

    pub(crate) fn key_type(&self) -> KeyType {
        match &self.0 {
            Contents::Owned(filter) => filter.key_type(),
            Contents::View(view) => view.key_type(),
        }
    }

    pub(crate) fn contains(&self, key: impl Key) -> bool {
        match &self.0 {
            Contents::Owned(filter) => filter.contains(key),
            Contents::View(view) => view.contains(key),
        }
    }

    pub(crate) fn prefetch(&self, key: impl Key) {
        match &self.0 {
            Contents::Owned(filter) => filter.prefetch(key),
            Contents::View(view) => view.prefetch(key),
        }
    }

    pub(crate) fn contains_many(&self, keys: &[impl Key], found: &mut [bool]) {
        match &self.0 {
            Contents::Owned(filter) => filter.contains_many(keys, found),
            Contents::View(view) => view.contains_many(keys, found),
        }
    }

    pub(crate) fn owned(&self) -> Result<&AnyFilter, Failure> {
        let Contents::Owned(filter) = &self.0 else {
            return Err(Failure::new(Status::CoucalUnsupported, "a view cannot be saved or compared; load the file"));
        };
        Ok(filter)
    }

    pub(crate) fn writable(&mut self) -> Result<&mut AnyFilter, Failure> {
        let Contents::Owned(filter) = &mut self.0 else {
            return Err(Failure::new(Status::CoucalUnsupported, "a view cannot change"));
        };
        Ok(filter)
    }

    pub(crate) fn insert(&mut self, key: impl Key) -> Result<(), Failure> {
        Ok(self.writable()?.insert(key)?)
    }

    pub(crate) fn expiring(&mut self) -> Result<&mut ExpiringFilter, Failure> {
        let unsupported = || Failure::new(Status::CoucalUnsupported, "only an expiring filter has a clock");
        self.writable()?.as_expiring_mut().ok_or_else(unsupported)
    }

    pub(crate) fn remove(&mut self, key: impl Key) -> Result<bool, Failure> {
        self.writable()?.remove(key).map_err(|error| Failure::new(Status::CoucalUnsupported, error))
    }
}

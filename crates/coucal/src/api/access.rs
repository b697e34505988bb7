//! The wrappers that decide which methods a filter has.
//!
//! They are types and not trait bounds because rustdoc ignores bounds on an alias's page.

use core::fmt;
use core::marker::PhantomData;

use coucal_core::error::OutOfMemory;

pub(crate) use self::sealed::Access;
use super::HasTable;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use super::shared::{Concurrent, Shared};
use crate::format::Save;
use crate::kinds::kind::Kind;
use crate::kinds::state::{Lookups, Updates};

/// The table of a filter of the kind `K`. `A` says who may change it, and `R` how keys leave.
pub struct State<K, A: Access<K>, R = Removable> {
    pub(crate) table: A::Table,
    removal: PhantomData<R>,
}

/// The state of a filter that changes through `&mut self`.
pub type Plain<K, I = Fallible, R = Removable> = State<K, Exclusive<I>, R>;

/// Changes need `&mut self`. `I` says whether an insert returns a `Result`.
#[derive(Debug)]
pub struct Exclusive<I>(PhantomData<I>);

/// An insert may be refused.
#[derive(Debug)]
pub enum Fallible {}

/// An insert always succeeds.
#[derive(Debug)]
pub enum Infallible {}

/// Keys stay for as long as nobody takes them out. `CAN_REMOVE` says whether one can be removed and counted.
#[derive(Debug)]
pub enum Kept<const CAN_REMOVE: bool> {}

/// Keys can be removed and counted.
pub type Removable = Kept<true>;

/// Keys cannot be removed or counted.
pub type NotRemovable = Kept<false>;

/// Keys leave by themselves.
#[derive(Debug)]
pub enum Expires {}

mod sealed {
    use super::{Lookups, OutOfMemory, Save, Updates};

    /// How a filter holds a table of the kind `K`.
    pub trait Access<K> {
        type Table: Lookups;
        /// What the alias's name starts with.
        const PREFIX: &str;

        fn adopt(table: K) -> Result<Self::Table, OutOfMemory>;
        fn duplicate(table: &Self::Table) -> Self::Table;
        fn saved<R>(table: &Self::Table, work: impl FnOnce(&dyn Save) -> R) -> R;
        fn update<R>(table: &mut Self::Table, work: impl FnOnce(&mut dyn Updates) -> R) -> R;
    }
}

impl<K: Kind, I> Access<K> for Exclusive<I> {
    type Table = K;
    const PREFIX: &str = "";

    fn adopt(table: K) -> Result<K, OutOfMemory> {
        Ok(table)
    }

    fn duplicate(table: &K) -> K {
        table.clone()
    }

    fn saved<R>(table: &K, work: impl FnOnce(&dyn Save) -> R) -> R {
        work(table)
    }

    #[inline(always)]
    fn update<R>(table: &mut K, work: impl FnOnce(&mut dyn Updates) -> R) -> R {
        work(table)
    }
}

impl<K, A: Access<K>, R> State<K, A, R> {
    pub(crate) fn new(table: A::Table) -> Self {
        Self { table, removal: PhantomData }
    }
}

/// The copy of a shared filter is of one instant.
impl<K, A: Access<K>, R> Clone for State<K, A, R> {
    fn clone(&self) -> Self {
        Self::new(A::duplicate(&self.table))
    }
}

impl<K: Kind, A: Access<K>, R> HasTable for State<K, A, R> {
    type Table = A::Table;

    #[inline(always)]
    fn table(&self) -> &A::Table {
        &self.table
    }

    fn name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alias = crate::FilterKind::of::<K>().alias();
        // The shared cuckoo filter is just `ConcurrentFilter`.
        write!(f, "{}{}", A::PREFIX, if A::PREFIX.is_empty() { alias } else { alias.trim_start_matches("Cuckoo") })
    }
}

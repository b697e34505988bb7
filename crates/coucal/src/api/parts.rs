//! The supertraits that seal [`Filter`](crate::Filter) and [`FilterMut`](crate::FilterMut).

use crate::key::Labels;
use crate::kinds::state::{Lookups, Updates};

/// The methods of a sealed trait's supertrait can be called from other crates. Each therefore takes this
/// type, which only this crate can make.
#[derive(Clone, Copy)]
pub struct Token(());

pub(crate) const TOKEN: Token = Token(());

/// Gives the methods of `Filter` the table, the labels and the hasher.
pub trait Parts<H> {
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Labels, &H);
}

/// The same for `FilterMut`.
pub trait PartsMut<H> {
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &H) -> R) -> R;
}

impl<H, F: Parts<H>> Parts<H> for &F {
    #[inline(always)]
    fn parts(&self, token: Token) -> (&(impl Lookups + ?Sized), &Labels, &H) {
        F::parts(self, token)
    }
}

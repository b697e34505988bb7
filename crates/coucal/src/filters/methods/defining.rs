//! The struct of a filter and of its builder, and the traits that they implement.

/// Defines a filter over a table, and its builder, with what every filter has.
macro_rules! define_filter {
    ($(#[$filter_docs:meta])* $filter:ident($table:ty); $(#[$builder_docs:meta])* $builder:ident;) => {
        $(#[$filter_docs])*
        #[derive(Clone)]
        pub struct $filter<H = Stable> {
            pub(crate) table: $table,
            pub(crate) labels: Labels,
            pub(crate) hasher: H,
        }

        $(#[$builder_docs])*
        #[derive(Clone)]
        pub struct $builder<H = Stable> {
            pub(crate) options: Options,
            pub(crate) hasher: H,
        }

        impl Default for $builder {
            fn default() -> Self {
                Self { options: Options::default(), hasher: Stable }
            }
        }

        impl<H> $builder<H> {
            setting_methods!();
            building_methods!($filter, $builder, $table);
        }

        impl<H> fmt::Debug for $builder<H> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.options.describe(&mut f.debug_struct(stringify!($builder)))
            }
        }

        impl<H> Filter<H> for $filter<H> {
            #[inline(always)]
            fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Labels, &H) {
                (&self.table, &self.labels, &self.hasher)
            }
        }

        impl<H> FilterMut<H> for $filter<H> {
            #[inline(always)]
            fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &H) -> R) -> R {
                self.table.update(#[inline(always)] |table| work(table, &self.labels, &self.hasher))
            }
        }

        impl<H> fmt::Debug for $filter<H> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                lookups::describe(&self.table, stringify!($filter), f)
            }
        }

        impl $filter {
            pub(crate) fn saved<R>(&self, work: impl FnOnce(SavedFilter<'_>) -> R) -> R {
                self.table.saved(|table| work(SavedFilter::new(table, &self.labels)))
            }

            #[inline]
            pub(crate) fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
                <$table>::load(header, payload).map(|(table, labels)| Self { table, labels, hasher: Stable })
            }
        }

        comparing_and_serde!($filter);
    };
}

/// Lets a filter that threads share be changed through `&`, and be converted to and from its plain form.
#[cfg(all(feature = "concurrent", target_has_atomic = "64"))]
macro_rules! share_filter {
    ($shared:ident, $plain:ident) => {
        impl<H> FilterMut<H> for &$shared<H> {
            #[inline(always)]
            fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &H) -> R) -> R {
                work(&mut &self.table, &self.labels, &self.hasher)
            }
        }

        can_remove!($shared<H>, &$shared<H>);

        /// Packed tables are taken over in place. Semi-sorted ones are copied into the packed layout, and this panics
        /// if there is no memory for that.
        impl<H> From<$plain<H>> for $shared<H> {
            fn from($plain { table, labels, hasher }: $plain<H>) -> Self {
                Self { table: Storage::from_plain(table).expect("there is memory for a packed table"), labels, hasher }
            }
        }

        /// A growing filter's tables are copied, since a snapshot may still hold them. This panics if there is no
        /// memory for that.
        impl<H> From<$shared<H>> for $plain<H> {
            fn from($shared { table, labels, hasher }: $shared<H>) -> Self {
                Self { table: table.into_plain().expect("there is memory for a copy"), labels, hasher }
            }
        }
    };
}

/// Implements [`Remove`](super::Remove).
macro_rules! can_remove {
    ($($filter:ty),*) => {
        $(impl<H> Remove<H> for $filter {
            fn seal(_: Token) {}
        })*
    };
}

#[cfg(all(feature = "concurrent", target_has_atomic = "64"))]
pub(crate) use share_filter;
pub(crate) use {can_remove, define_filter};

//! The methods that make and apply patches.

/// For a kind that can list what it holds, with the default hasher.
macro_rules! patching_methods {
    () => {
        /// The patch that gives this filter the contents of `newer`, which must have the same settings. It has
        /// about four bytes for each key that changed.
        ///
        /// It needs 8 bytes for each key of each filter while it runs.
        ///
        /// ```
        /// let listed = coucal::CuckooFilter::builder().capacity(1000);
        /// let mut served = listed.clone().build_from(&["ads.example", "track.example"])?;
        /// let patch = served.diff(&listed.build_from(&["ads.example", "spam.example"])?)?;
        /// served.apply(&patch)?;
        /// assert!(served.contains("spam.example") && !served.contains("track.example"));
        /// assert_eq!(served.apply(&patch), Err(coucal::PatchError::AlreadyApplied));
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        ///
        /// # Errors
        /// If the settings differ, or the memory cannot be had.
        #[inline]
        pub fn diff(&self, newer: &Self) -> Result<Vec<u8>, PatchError> {
            patch::diff((&self.table, &self.labels), (&newer.table, &newer.labels))
        }

        /// Applies a patch, or changes nothing. It needs memory for a second table, and 8 bytes for each key that it adds.
        ///
        /// # Errors
        /// If the patch is damaged, or the filter does not hold what the patch was made from, or the result does not fit.
        #[inline]
        pub fn apply(&mut self, patch: &[u8]) -> Result<(), PatchError> {
            patch::apply(&mut self.table, &self.labels, patch)
        }

        /// A digest of the settings and the contents, which does not depend on the order of inserts. A patch applies to
        /// the filters that have one certain digest.
        ///
        /// # Errors
        /// If a growing filter cannot have the memory to read a segment.
        #[inline]
        pub fn digest(&self) -> Result<u128, PatchError> {
            patch::digest(&self.table, &self.labels)
        }
    };
}

pub(crate) use patching_methods;

pub(crate) use crate::patch;

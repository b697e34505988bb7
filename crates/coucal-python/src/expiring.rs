//! The class of the expiring filter, which has a clock.

use std::time::Duration;

use coucal::{AnyBuilder, AnyFilter, FilterKind};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};

use crate::filter::PyFilter;
use crate::store::Contents;
use crate::{errors, keys, kinds};

/// A length of time, or if it `is_point` the time since 1970.
fn duration(time: &Bound<'_, PyAny>, is_point: bool) -> PyResult<Duration> {
    let seconds = match time.is_exact_instance_of::<PyFloat>() || time.is_exact_instance_of::<PyInt>() {
        true => time.extract()?,
        false => time.py().import("coucal._values")?.call_method1("seconds", (time, is_point))?.extract()?,
    };
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| PyValueError::new_err(format!("{time:?} is negative or not a time")))
}

/// A filter whose keys leave by themselves, a window after they were last added. It sizes itself.
///
/// The window is in seconds, or a timedelta. The capacity, if you know it, is the keys of one window. With
/// manual_clock, time starts at zero and moves only by advance_to.
#[pyclass(module = "coucal", extends = PyFilter, frozen)]
pub struct ExpiringFilter;

fn change<T: Send>(
    this: &Bound<'_, ExpiringFilter>,
    work: impl FnOnce(&mut coucal::ExpiringFilter) -> PyResult<T> + Send,
) -> PyResult<T> {
    let as_expiring = |filter: &mut AnyFilter| work(filter.as_expiring_mut().expect("the class follows the kind"));
    this.as_super().get().store.write_briefly(this.py(), as_expiring)
}

#[pymethods]
impl ExpiringFilter {
    #[new]
    #[pyo3(signature = (
        window, false_positive_rate = 0.001, *,
        capacity = None, manual_clock = false, memory_limit = None, key_type = "text", ignore_case = false, seed = None,
    ))]
    #[allow(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        window: &Bound<'_, PyAny>,
        false_positive_rate: f64,
        capacity: Option<usize>,
        manual_clock: bool,
        memory_limit: Option<usize>,
        key_type: &str,
        ignore_case: bool,
        seed: Option<u64>,
    ) -> PyResult<(Self, PyFilter)> {
        let builder = AnyBuilder::new(FilterKind::Expiring).window(duration(window, false)?).manual_clock(manual_clock);
        let builder = capacity.into_iter().fold(builder, AnyBuilder::capacity).memory_limit(memory_limit);
        let builder =
            kinds::Settings { false_positive_rate, key_type, ignore_case, layout: None, seed }.apply(builder)?;
        Ok((Self, PyFilter::new(Contents::Owned(builder.build().map_err(errors::of_build)?))))
    }

    /// Store a key for a lifetime of its own, up to the window.
    #[pyo3(signature = (key, lifetime, /))]
    fn add_for(this: &Bound<'_, Self>, key: &Bound<'_, PyAny>, lifetime: &Bound<'_, PyAny>) -> PyResult<()> {
        let (read, lifetime) = (keys::read(key, this.as_super().get().parser.seed)?, duration(lifetime, false)?);
        let Some(read) = read else { return Ok(()) };
        this.as_super().get().check_to_store(&read)?;
        change(this, |filter| filter.insert_for(&read, lifetime).map_err(errors::of_insert))
    }

    /// Move the clock to a datetime, or to some seconds since the epoch. An earlier time than the clock's changes nothing.
    ///
    /// A datetime with no zone is local time, as in datetime.timestamp(). One from NumPy or pandas is UTC.
    #[pyo3(signature = (time, /))]
    fn advance_to(this: &Bound<'_, Self>, time: &Bound<'_, PyAny>) -> PyResult<()> {
        let time = duration(time, true)?;
        change(this, |filter| filter.advance_to(time).map_err(|error| PyValueError::new_err(error.to_string())))
    }

    /// How long a key lives, in seconds.
    #[getter]
    fn window(this: &Bound<'_, Self>) -> PyResult<Option<f64>> {
        let window = this.as_super().get().store.read_briefly(this.py(), |contents| match contents {
            Contents::Owned(filter) => filter.details().window,
            Contents::Mapped(view) => view.window(),
        });
        Ok(window?.map(|window| window.as_secs_f64()))
    }
}

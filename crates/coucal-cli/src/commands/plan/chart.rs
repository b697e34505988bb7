//! Bits per key against error rate, for each choice.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use super::choice::{Choice, Need};
use crate::report;

const COLOURS: [RGBColor; 6] = [
    RGBColor(70, 100, 140),
    RGBColor(150, 155, 165),
    RGBColor(220, 130, 30),
    RGBColor(140, 50, 10),
    RGBColor(30, 140, 90),
    RGBColor(130, 70, 170),
];

pub fn draw(path: &Path, need: Need) -> Result<()> {
    let (lowest, highest) = ((need.rate / 2.0).min(1e-5), need.rate.max(0.3));
    let curve = |choice: Choice| -> Vec<(f64, f64)> {
        let rates = (0..=160).map(|step| lowest * (highest / lowest).powf(f64::from(step) / 160.0));
        rates.filter_map(|rate| Some((rate, choice.estimate(Need { rate, ..need }).ok()?.bits_per_key))).collect()
    };
    let curves = Choice::ALL.map(curve);
    // Counting Bloom runs off the top: at its scale the others could not be told apart.
    let top = 1.25 * [0, 2, 3].iter().flat_map(|&at| &curves[at]).map(|point| point.1).fold(20.0, f64::max);

    let page = SVGBackend::new(path, (820, 500)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption(format!("Size of a filter for {}", report::keys(need.items)), ("sans-serif", 24))
        .margin(16)
        .x_label_area_size(48)
        .y_label_area_size(52)
        .build_cartesian_2d((lowest..highest).log_scale(), 0.0..top)?;
    chart
        .configure_mesh()
        .light_line_style(WHITE)
        .label_style(("sans-serif", 17))
        .x_desc("false-positive rate")
        .y_desc("bits per key")
        .x_label_formatter(&|&rate| report::percent(rate))
        .y_label_formatter(&|bits| format!("{bits:.0}"))
        .draw()?;
    chart
        .draw_series(LineSeries::new([(need.rate, 0.0), (need.rate, top)], BLACK.mix(0.6)))?
        .label(format!("the rate asked for, {}", report::percent(need.rate)))
        .legend(|(x, y)| PathElement::new([(x, y), (x + 20, y)], BLACK.mix(0.6)));
    for ((choice, curve), colour) in Choice::ALL.into_iter().zip(curves).zip(COLOURS) {
        chart
            .draw_series(LineSeries::new(curve.into_iter().filter(|point| point.1 <= top), colour.stroke_width(2)))?
            .label(choice.name())
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(3)));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::LowerLeft)
        .label_font(("sans-serif", 18))
        .background_style(WHITE)
        .border_style(BLACK.mix(0.3))
        .draw()?;
    Ok(page.present()?)
}

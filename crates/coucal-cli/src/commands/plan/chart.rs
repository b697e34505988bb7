//! Bits per key against error rate, for each choice.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use super::choice::{Choice, Need};
use crate::report;

const COLOURS: [(u8, u8, u8); 6] =
    [(70, 100, 140), (150, 155, 165), (220, 130, 30), (140, 50, 10), (30, 140, 90), (130, 70, 170)];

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
    let (percent, whole) = (|&rate: &f64| report::percent(rate), |bits: &f64| format!("{bits:.0}"));
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(WHITE).label_style(("sans-serif", 17)).x_label_formatter(&percent).y_label_formatter(&whole);
    mesh.x_desc("false-positive rate").y_desc("bits per key").draw()?;
    let mut line = |points: Vec<(f64, f64)>, label: &str, style: ShapeStyle| {
        let series = chart.draw_series(LineSeries::new(points.into_iter().filter(|point| point.1 <= top), style));
        series.map(|it| it.label(label).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style))).map(drop)
    };
    let asked = format!("the rate asked for, {}", report::percent(need.rate));
    line(vec![(need.rate, 0.0), (need.rate, top)], &asked, BLACK.mix(0.6).into())?;
    for ((choice, curve), (red, green, blue)) in Choice::ALL.into_iter().zip(curves).zip(COLOURS) {
        line(curve, choice.name(), RGBColor(red, green, blue).stroke_width(2))?;
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::LowerLeft).label_font(("sans-serif", 18));
    legend.background_style(WHITE).border_style(BLACK.mix(0.3)).draw()?;
    Ok(page.present()?)
}

//! Each backend's batch lookup time as a bar, with its spread.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::results::{Results, Row};
use super::tables;

const DETECTED: RGBColor = RGBColor(220, 130, 30);
const OTHER: RGBColor = RGBColor(150, 165, 190);

pub fn draw(path: &Path, results: &Results) -> Result<()> {
    let most_rows = results.trials.iter().map(|trial| trial.rows.len()).max().unwrap_or(0) as u32;
    let page =
        SVGBackend::new(path, (900, 40 + (130 + 26 * most_rows) * results.trials.len() as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let panels = page.titled(&format!("Batch lookups on {}", results.cpu), ("sans-serif", 24))?;
    for (trial, panel) in results.trials.iter().zip(panels.split_evenly((results.trials.len(), 1))) {
        let longest = trial.rows.iter().map(|row| row.batch_lookup_ns).fold(1e-3, f64::max);
        let mut chart = ChartBuilder::on(&panel)
            .caption(tables::title(trial), ("sans-serif", 20))
            .margin(14)
            .margin_left(190)
            .x_label_area_size(46)
            .build_cartesian_2d(0.0..1.5 * longest, -(trial.rows.len() as f64)..0.0)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh().light_line_style(WHITE).label_style(("sans-serif", 17));
        mesh.x_desc("nanoseconds per key (shorter is faster; the black line is the spread)").draw()?;
        let font = |side: HPos| TextStyle::from(("sans-serif", 17)).pos(Pos::new(side, VPos::Center));
        for (is_detected, colour, label) in [(true, DETECTED, "detected backend"), (false, OTHER, "other backends")] {
            let fill = colour.filled();
            let rows = || trial.rows.iter().zip(0..).map(|(row, at)| (row, -0.5 - f64::from(at)));
            let rows = || rows().filter(|(row, _)| (row.backend == results.detected_backend) == is_detected);
            let bar = |(row, y): (&Row, f64)| Rectangle::new([(0.0, y - 0.4), (row.batch_lookup_ns, y + 0.4)], fill);
            let swatch = move |(x, y)| Rectangle::new([(x, y - 6), (x + 16, y + 6)], fill);
            chart.draw_series(rows().map(bar))?.label(label).legend(swatch);
            for (row, y) in rows() {
                let time = row.batch_lookup_ns;
                let spread = time * row.batch_lookup_spread.unwrap_or(0.0);
                let whisker = PathElement::new([(time - spread, y), (time + spread, y)], BLACK.stroke_width(2));
                chart.draw_series([whisker])?;
                let name = Text::new(format!("{}, {}", row.layout, row.backend), (-8, 0), font(HPos::Right));
                let value = Text::new(format!("{time:.2}"), (8, 0), font(HPos::Left));
                chart.draw_series([EmptyElement::at((0.0, y)) + name, EmptyElement::at((time + spread, y)) + value])?;
            }
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::LowerRight).background_style(WHITE);
        legend.label_font(("sans-serif", 17)).draw()?;
    }
    Ok(page.present()?)
}

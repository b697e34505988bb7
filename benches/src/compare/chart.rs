//! The charts of the docs.

use std::path::Path;

use coucal::{Backend, Layout};
use coucal_benches::report;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::entrants::{Role, SORTED_BUILD, batch_name, blocked_name, single_name};
use crate::peers::Row;

const LEGEND: [(&str, RGBColor); 3] = [
    ("coucal", RGBColor(191, 87, 0)),
    ("others that delete", RGBColor(70, 100, 140)),
    ("others that cannot delete", RGBColor(165, 170, 178)),
];

/// Draws lookup times. Each bar also shows its filter's size and measured rate.
pub fn lookups(path: &Path, title: &str, rows: &[Row]) -> anyhow::Result<()> {
    let best = Backend::detect();
    let ours = [
        batch_name(Layout::Packed, best),
        batch_name(Layout::SemiSorted, best),
        single_name(Layout::Packed),
        blocked_name(Layout::Packed, Some(best)),
        blocked_name(Layout::SemiSorted, Some(best)),
    ];
    let shown = |row: &&Row| match row.role {
        Role::Ours => ours.contains(&row.name),
        Role::Floor => false,
        Role::Peer | Role::CannotDelete => row.name != SORTED_BUILD,
    };
    let mut rows: Vec<&Row> = rows.iter().filter(shown).collect();
    rows.sort_by(|a, b| a.lookup.total_cmp(&b.lookup));
    let slowest = rows.last().map_or(1.0, |row| row.lookup);

    let page = SVGBackend::new(path, (1000, 110 + 32 * rows.len() as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let font = |size: u32, side: HPos| TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center));
    page.draw_text(&format!("Nanoseconds per lookup: {title}"), &font(21, HPos::Left), (16, 22))?;
    page.draw_text(
        &format!("Shorter is faster. {}, XXH3-64 for all.", report::cpu()),
        &font(16, HPos::Left),
        (16, 46),
    )?;
    for (x, (name, colour)) in (16..).step_by(250).zip(LEGEND) {
        page.draw(&Rectangle::new([(x, 66), (x + 16, 82)], colour.filled()))?;
        page.draw_text(name, &font(16, HPos::Left), (x + 24, 74))?;
    }
    for (y, row) in (112..).step_by(32).zip(rows) {
        let colour = match row.role {
            Role::Ours => LEGEND[0].1,
            Role::Peer => LEGEND[1].1,
            Role::CannotDelete | Role::Floor => LEGEND[2].1,
        };
        let end = 270 + (370.0 * row.lookup / slowest) as i32;
        page.draw_text(&row.name, &font(17, HPos::Right), (260, y))?;
        page.draw(&Rectangle::new([(270, y - 11), (end, y + 11)], colour.filled()))?;
        let figures = format!("{:.1} ns, {:.1} bits/key, {:.3}% wrong", row.lookup, row.bits, 100.0 * row.rate);
        page.draw_text(&figures, &font(16, HPos::Left), (end + 8, y))?;
    }
    Ok(page.present()?)
}

/// Draws a line for each filter: the time of a key against the keys in a call.
pub fn calls(path: &Path, title: &str, lengths: &[usize], lines: &[(String, &[f64])]) -> anyhow::Result<()> {
    let page = SVGBackend::new(path, (900, 560)).into_drawing_area();
    page.fill(&WHITE)?;
    let slowest = lines.iter().flat_map(|line| line.1).copied().fold(10.0, f64::max);
    let mut chart = ChartBuilder::on(&page)
        .caption(format!("Lookups in {title}. {}, XXH3-64 for all.", report::cpu()), ("sans-serif", 20))
        .margin(16)
        .set_left_and_bottom_label_area_size(56)
        .build_cartesian_2d((1.0..1024.0).log_scale().base(2.0), (2.0..2.0 * slowest).log_scale())?;
    let whole = |number: &f64| format!("{number:.0}");
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("keys a call").y_desc("nanoseconds a key").x_label_formatter(&whole).y_label_formatter(&whole);
    mesh.label_style(("sans-serif", 16)).max_light_lines(0).draw()?;
    let colours =
        [(191, 87, 0), (230, 159, 0), (120, 40, 0), (70, 100, 140), (0, 140, 110), (150, 155, 165), (40, 40, 40)];
    for ((name, times), (red, green, blue)) in lines.iter().zip(colours) {
        let style = RGBColor(red, green, blue).stroke_width(2);
        let points = lengths.iter().map(|&length| length as f64).zip(times.iter().copied());
        let series = chart.draw_series(LineSeries::new(points, style))?;
        series.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::LowerLeft).label_font(("sans-serif", 15)).background_style(WHITE).draw()?;
    Ok(page.present()?)
}

use std::fmt::{self, Display};

use super::{BOLD, Text, paint};

/// One long cell overflows a column this wide, and does not pad every other row.
const MAX_COLUMN_WIDTH: usize = 60;

/// Aligned columns. Every cell is made safe.
#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<Text>>,
    right: Vec<usize>,
}

impl Table {
    pub fn new<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        let mut table = Self::default();
        table.row(headings.into_iter().map(|heading| paint(BOLD, heading)));
        table
    }

    /// Aligns these columns, counted from 0, to the right.
    pub fn right(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { right: columns.into_iter().collect(), ..self }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Text>>) {
        let mut row: Vec<Text> = cells.into_iter().map(Into::into).collect();
        while row.pop_if(|cell| cell.width() == 0).is_some() {}
        self.rows.push(row);
    }

    fn width(&self, column: usize) -> usize {
        let widths = self.rows.iter().filter_map(|row| row.get(column)).map(Text::width);
        widths.max().unwrap_or(0).min(MAX_COLUMN_WIDTH)
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths: Vec<_> = (0..columns).map(|column| self.width(column)).collect();
        for row in &self.rows {
            let mut gap = 0;
            for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let slack = width.saturating_sub(cell.width());
                let before = if self.right.contains(&column) { slack } else { 0 };
                write!(f, "{}{cell}", " ".repeat(gap + before))?;
                gap = slack - before + 2;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_by_width_on_screen() {
        let mut table = Table::default().right([1]);
        table.row(["漢字", "7", "x"]);
        table.row(["a", "100", ""]);
        assert_eq!(table.to_string(), "漢字    7  x\na     100\n");
    }
}

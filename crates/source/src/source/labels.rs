//! How a label that the job gives matches a cell.

/// Whether a cell says just this, whatever its case, its outer spaces and a colon after it.
pub fn says(cell: &str, text: &str) -> bool {
    let [cell, text] = [cell, text]
        .map(|text| text.trim().trim_end_matches(':').trim_end().chars().flat_map(char::to_lowercase));
    cell.eq(text)
}

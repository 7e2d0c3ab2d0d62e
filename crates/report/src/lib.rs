//! Renders an evaluation as one self-contained HTML page.

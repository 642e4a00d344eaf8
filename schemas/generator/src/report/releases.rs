//! The table of histories in docs/provider-data.md.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use foreplan_schemas::Mode;

use crate::{catalog, history};

pub fn table(data: &Path) -> Result<String> {
    let mut table = "| provider | releases | from | to | constraints in the newest | KB |\n| --- | ---: | --- | --- | ---: | ---: |\n".to_owned();
    let names: BTreeSet<String> =
        catalog::select(&[])?.into_iter().filter(|it| !it.is_built_in()).map(|it| it.name).collect();
    for name in names {
        let history = history::load(data, &name)?;
        let (oldest, newest) = history.releases().first().zip(history.releases().last()).context("an empty history")?;
        let of_mode =
            |mode| history.names(mode, newest).map(|name| history.constraints(mode, name, newest).len()).sum::<usize>();
        let constraints: usize = Mode::ALL.into_iter().map(of_mode).sum();
        let (count, size) = (history.releases().len(), history::file_in(data, &name).metadata()?.len().div_ceil(1000));
        table += &format!("| {name} | {count} | {} | {} | {constraints} | {size} |\n", oldest.version, newest.version);
    }
    Ok(table)
}

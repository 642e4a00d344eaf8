//! Measures the CPU time and memory of a process.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, ensure};
use wait4::Wait4;

const MEGABYTE: f64 = 1e6;

/// Of a finished command and the processes that it waited for.
#[derive(Debug, Clone, Copy)]
pub struct Cost {
    /// User and system time.
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_megabytes: f64,
}

impl Cost {
    /// Fails unless the command exits with one of `statuses`, since a run that gave up early would look quick.
    pub fn of(command: &mut Command, statuses: &[i32]) -> anyhow::Result<Cost> {
        let start = Instant::now();
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let ended = child.with_context(|| format!("cannot run {:?}", command.get_program()))?.wait4()?;
        let wall_seconds = start.elapsed().as_secs_f64();
        let is_expected = ended.status.code().is_some_and(|code| statuses.contains(&code));
        ensure!(is_expected, "{command:?} ended with {}", ended.status);
        let cpu_seconds = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        Ok(Cost { cpu_seconds, wall_seconds, peak_megabytes: ended.rusage.maxrss as f64 / MEGABYTE })
    }

    pub fn median(costs: &[Cost]) -> Cost {
        let of = |part: fn(&Cost) -> f64| median(costs.iter().map(part));
        Cost {
            cpu_seconds: of(|cost| cost.cpu_seconds),
            wall_seconds: of(|cost| cost.wall_seconds),
            peak_megabytes: of(|cost| cost.peak_megabytes),
        }
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN)
}

/// A process that is still running.
#[derive(Clone, Copy)]
pub struct Running(pub u32);

impl Running {
    pub fn resident_megabytes(self) -> anyhow::Result<f64> {
        self.megabytes("VmRSS:")
    }

    pub fn peak_megabytes(self) -> anyhow::Result<f64> {
        self.megabytes("VmHWM:")
    }

    /// Its user and system time as the kernel prints them, which stays the same while it is idle.
    pub fn clock(self) -> anyhow::Result<String> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0))?;
        let (_, after_name) = stat.rsplit_once(") ").context("cannot read the process's times")?;
        Ok(after_name.split(' ').skip(11).take(2).collect())
    }

    fn megabytes(self, field: &str) -> anyhow::Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0))?;
        let size = status.lines().find_map(|line| line.strip_prefix(field)).context("the process has ended")?;
        Ok(size.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / MEGABYTE)
    }
}

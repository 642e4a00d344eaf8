//! Unpacks the regular files of an archive. Links are skipped, as Terraform does.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path};

use anyhow::{Result, ensure};

use crate::limits::SizeLimit;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ArchiveFormat {
    Zip,
    Tar,
    TarGz,
    TarBz2,
    TarXz,
}

impl ArchiveFormat {
    /// Determines the format from a file extension.
    pub fn of(name: &str) -> Option<ArchiveFormat> {
        let endings = [
            (".zip", ArchiveFormat::Zip),
            (".tar", ArchiveFormat::Tar),
            (".tar.gz", ArchiveFormat::TarGz),
            (".tgz", ArchiveFormat::TarGz),
            (".tar.bz2", ArchiveFormat::TarBz2),
            (".tbz2", ArchiveFormat::TarBz2),
            (".tar.xz", ArchiveFormat::TarXz),
            (".txz", ArchiveFormat::TarXz),
        ];
        endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
    }
}

/// Unpacks an archive into `folder`, which must not exist yet.
pub fn unpack(archive: &Path, format: ArchiveFormat, folder: &Path, limit: SizeLimit) -> Result<()> {
    fs::create_dir(folder)?;
    let (file, mut target) = (BufReader::new(File::open(archive)?), Unpacker { folder, limit, bytes: 0, entries: 0 });
    let stream: Box<dyn Read> = match format {
        ArchiveFormat::Zip => {
            let mut zip = zip::ZipArchive::new(file)?;
            for index in 0..zip.len() {
                let mut entry = zip.by_index(index)?;
                let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
                target.add(Path::new(&name), entry.is_file() && !name.ends_with('/'), &mut entry)?;
            }
            return Ok(());
        }
        ArchiveFormat::Tar => Box::new(file),
        ArchiveFormat::TarGz => Box::new(flate2::read::MultiGzDecoder::new(file)),
        ArchiveFormat::TarBz2 => Box::new(bzip2::read::MultiBzDecoder::new(file)),
        ArchiveFormat::TarXz => Box::new(lzma_rust2::XzReader::new(file, true)),
    };
    // Skipped entries and headers do not count towards the size of any file, so limit the whole stream too.
    let mut tar = tar::Archive::new(stream.take(2 * limit.bytes));
    for entry in tar.entries()? {
        let mut entry = entry?;
        let (name, is_file) = (entry.path()?.into_owned(), entry.header().entry_type().is_file());
        target.add(&name, is_file, &mut entry)?;
    }
    Ok(())
}

struct Unpacker<'a> {
    folder: &'a Path,
    limit: SizeLimit,
    bytes: u64,
    entries: usize,
}

impl Unpacker<'_> {
    /// Adds an entry, counting its real size. The sizes that an archive declares are not trusted.
    fn add(&mut self, name: &Path, is_file: bool, content: &mut dyn Read) -> Result<()> {
        let stays_inside = name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(stays_inside, "it contains a path that leads outside its folder");
        self.entries += 1;
        if is_file {
            let path = self.folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
            self.bytes += io::copy(&mut content.take(self.limit.bytes + 1 - self.bytes), &mut File::create(path)?)?;
        }
        self.limit.check(self.bytes, self.entries)
    }
}

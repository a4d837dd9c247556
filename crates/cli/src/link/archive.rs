//! Archives, with the index that a linker needs.

use std::io::Cursor;

use anyhow::Result;
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::read::archive::ArchiveFile;

/// A member's name and contents.
pub type Member<Bytes> = (String, Bytes);

pub fn write(members: &[Member<impl AsRef<[u8]>>]) -> Result<Vec<u8>> {
    let members = members
        .iter()
        .map(|(name, bytes)| NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name.clone()));
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &Vec::from_iter(members), ArchiveKind::Gnu, false, None)?;
    Ok(archive.into_inner())
}

/// `None` unless it is a sound archive that holds its members itself.
pub fn read(bytes: &[u8]) -> Option<Vec<Member<&[u8]>>> {
    let members = ArchiveFile::parse(bytes).ok().filter(|archive| !archive.is_thin())?.members();
    members
        .map(|member| {
            member.and_then(|it| Ok((String::from_utf8_lossy(it.name()).into(), it.data(bytes)?))).ok()
        })
        .collect()
}

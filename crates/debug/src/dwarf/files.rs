//! A line program's table of files.

use std::path::PathBuf;

use gimli::write::{FileId, FileInfo, LineProgram, LineString};
use gimli::{Encoding, LineEncoding};
use rustc_hash::FxHashMap;

use crate::metadata::{Metadata, NodeRef, SourceFile};

pub struct Files<'a> {
    directory: PathBuf,
    /// Stands in for one that is missing.
    main: FileId,
    by_node: FxHashMap<NodeRef<'a>, FileId>,
    /// clang splits one path into a directory and a name in several ways.
    by_path: FxHashMap<PathBuf, FileId>,
}

impl<'a> Files<'a> {
    pub fn new(file: &SourceFile, encoding: Encoding) -> (Files<'a>, LineProgram) {
        let lines = LineEncoding { minimum_instruction_length: 4, ..LineEncoding::default() };
        let mut program =
            LineProgram::new(encoding, lines, string(&file.directory), None, string(&file.name), None);
        program.file_has_md5 = true;
        let main = add(&mut program, file);
        let directory = PathBuf::from(&*String::from_utf8_lossy(&file.directory));
        let by_path = FxHashMap::from_iter([(file.path(), main)]);
        (Files { directory, main, by_node: FxHashMap::default(), by_path }, program)
    }

    pub fn find(
        &mut self,
        metadata: &Metadata<'a>,
        program: &mut LineProgram,
        node: Option<NodeRef<'a>>,
    ) -> FileId {
        let Some(node) = node else { return self.main };
        *self.by_node.entry(node).or_insert_with(|| {
            let Some(file) = metadata.file(node) else { return self.main };
            *self.by_path.entry(self.directory.join(file.path())).or_insert_with(|| add(program, &file))
        })
    }
}

/// The table has checksums only if all its files do.
fn add(program: &mut LineProgram, file: &SourceFile) -> FileId {
    let directory = match &*file.directory {
        [] => program.default_directory(),
        directory => program.add_directory(string(directory)),
    };
    program.file_has_md5 &= file.md5.is_some();
    program.add_file(
        string(&file.name),
        directory,
        file.md5.map(|md5| FileInfo { md5, ..FileInfo::default() }),
    )
}

fn string(bytes: &[u8]) -> LineString {
    LineString::String(bytes.into())
}

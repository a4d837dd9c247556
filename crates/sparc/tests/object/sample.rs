//! Units that tests put together by hand, with functions written in assembly.

use elf::{Code, Frame, FrameRow};
use resparc_sparc::isa::Features;
use resparc_sparc::target::{RelocationModel, Target};
use resparc_sparc::{assembler, listing};
use rtl::Align;
use rtl::unit::{
    Bindings, Comdat, Data, Global, Header, Linkage, Name, Piece, Reference, SymbolKind, Visibility,
};

use crate::digest::{assert_same, assert_same_except};
use crate::tools::Folder;

pub struct Sample {
    pub target: Target,
    pub function_sections: bool,
    pub functions: Vec<(Header, Bindings, Code)>,
    pub globals: Vec<Global>,
    pub assembly: Option<Code>,
}

pub fn target(word_bits: u32, relocation_model: RelocationModel) -> Target {
    let mut target = Target::new(rtl::Platform { word_bits, os: rtl::Os::Linux });
    target.relocation_model = relocation_model;
    target.with_cpu(if word_bits == 64 { "niagara4" } else { "v8" }).unwrap()
}

impl Sample {
    /// For position-independent V9 code.
    pub fn new() -> Sample {
        Sample::for_target(target(64, RelocationModel::Pic))
    }

    pub fn for_target(target: Target) -> Sample {
        Sample {
            target,
            function_sections: false,
            functions: Vec::new(),
            globals: Vec::new(),
            assembly: None,
        }
    }

    pub fn assembly(&mut self, text: &str) {
        self.assembly = Some(self.assembled(text, assembler::module));
    }

    /// A function that starts with `save` has a window from then on.
    pub fn function(&mut self, header: Header, text: &str) -> &mut (Header, Bindings, Code) {
        let mut code = self.assembled(text, assembler::inline);
        let window =
            text.trim_start().starts_with("save").then_some(FrameRow { offset: 4, frame: Frame::Window });
        (code.frame_rows, code.has_unwind_table) = (window.into_iter().collect(), true);
        self.functions.push((Header { kind: SymbolKind::Function, ..header }, Bindings::default(), code));
        self.functions.last_mut().unwrap()
    }

    pub fn variable(&mut self, header: Header, pieces: Vec<Piece>) {
        self.globals.push(Global::Data(header, Data { pieces, ..Data::default() }));
    }

    pub fn string(&mut self, name: &str, text: &str) {
        let pieces = vec![Piece::Bytes([text.as_bytes(), b"\0"].concat())];
        let data = Data { read_only: true, mergeable: true, element_bytes: Some(1), sections: None, pieces };
        self.globals
            .push(Global::Data(Header { align: Align::BYTE, ..header(name, Linkage::Private) }, data));
    }

    pub fn unit(&self) -> elf::Unit<'_> {
        let options = elf::Options {
            platform: self.target.platform,
            v9: self.target.has(Features::V9),
            position_independent: self.target.is_pic(),
            function_sections: self.function_sections,
            data_sections: false,
            stores_zeros: false,
            use_ctors: false,
        };
        let functions =
            self.functions.iter().map(|(header, bindings, code)| elf::Function { header, bindings, code });
        elf::Unit {
            options,
            functions: functions.collect(),
            globals: self.globals.iter().collect(),
            assembly: self.assembly.as_ref(),
            dwarf: None,
        }
    }

    /// Writes the object, and checks that GNU as makes the same one from the listing.
    #[track_caller]
    pub fn write(&self, folder: &Folder, file: &str) {
        folder.write(file, elf::object(&self.unit()).unwrap());
        folder.gnu_as(&self.target, &listing::unit(&self.unit()).unwrap(), "listed.o");
        assert_same(folder, file, "listed.o");
        // Then with the assembled result in place of the text. It lacks the spellings that ask for capabilities.
        if let Some(code) = &self.assembly {
            let assembled = Code { texts: Vec::new(), ..code.clone() };
            let unit = elf::Unit { assembly: Some(&assembled), ..self.unit() };
            folder.gnu_as(&self.target, &listing::unit(&unit).unwrap(), "listed.o");
            assert_same_except(folder, file, "listed.o", |line| line.starts_with(".gnu.attributes"));
        }
    }

    fn assembled(&self, text: &str, assemble: fn(&str, &Target) -> Result<Code, assembler::Error>) -> Code {
        assemble(text, &self.target)
            .unwrap_or_else(|error| panic!("{} at {:?}", error.message, text[error.offset..].lines().next()))
    }
}

pub fn header(name: &str, linkage: Linkage) -> Header {
    Header {
        name: Name::new(name),
        kind: SymbolKind::Object,
        linkage,
        visibility: Visibility::Default,
        section: None,
        comdat: None,
        associated: None,
        is_excluded: false,
        align: Align::of(8),
    }
}

pub fn global(name: &str) -> Header {
    header(name, Linkage::Global)
}

pub fn in_comdat(name: &str, signature: &str) -> Header {
    Header { comdat: Some(Comdat { signature: Name::new(signature), deduplicate: true }), ..global(name) }
}

pub fn symbol(name: &str) -> Reference {
    Reference::Symbol(Name::new(name))
}

pub fn long(value: i64) -> Piece {
    Piece::Bytes(value.to_be_bytes().into())
}

pub fn pointer(name: &str, addend: i64) -> Piece {
    Piece::Address { bytes: 8, target: symbol(name), minus: None, addend }
}

//! What a file holds, as its name tells.

use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Language {
    /// As GCC's `-x` names it.
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// C or C++.
    Source,
    Header,
    Ir(db::Language),
    Assembly,
    AssemblyWithMacros,
    /// An object, a library or a linker script.
    Linked,
}

/// Each with the extensions that imply it.
const LANGUAGES: [(&str, Kind, &[&str]); 12] = [
    ("c", Kind::Source, &["c"]),
    ("c++", Kind::Source, &["cc", "cp", "cpp", "cxx", "c++", "C", "CPP"]),
    ("c++-module", Kind::Source, &["cppm", "ccm", "cxxm", "c++m"]),
    ("cpp-output", Kind::Source, &["i"]),
    ("c++-cpp-output", Kind::Source, &["ii"]),
    ("c-header", Kind::Header, &["h"]),
    ("c++-header", Kind::Header, &["hh", "hpp", "hxx", "h++", "H"]),
    ("assembler", Kind::Assembly, &["s"]),
    ("assembler-with-cpp", Kind::AssemblyWithMacros, &["S", "sx"]),
    ("ir", Kind::Ir(db::Language::Llvm), &["ll", "LL", "bc"]),
    ("rtl", Kind::Ir(db::Language::Rtl), &["rtl", "RTL"]),
    ("none", Kind::Linked, &["o", "a", "so"]),
];

impl Language {
    pub const LINKED: Language = Language { name: "none", kind: Kind::Linked };

    pub fn named(name: &str) -> Option<Language> {
        let &(name, kind, _) = LANGUAGES.iter().find(|language| language.0 == name)?;
        Some(Language { name, kind })
    }

    pub fn of(path: &Path) -> Option<Language> {
        // A shared library's version follows its extension.
        let name = path.file_name()?.to_string_lossy();
        let (_, extension) =
            name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()).rsplit_once('.')?;
        let is_whole = extension == "so" || name.ends_with(extension);
        let &(name, kind, _) =
            LANGUAGES.iter().find(|language| is_whole && language.2.contains(&extension))?;
        Some(Language { name, kind })
    }

    /// What a C++ driver takes it for.
    pub fn as_cxx(self) -> Language {
        let name = match self.name {
            "c" => "c++",
            "cpp-output" => "c++-cpp-output",
            "c-header" => "c++-header",
            other => other,
        };
        Language { name, ..self }
    }

    /// Whether the linker's driver takes it as it is.
    pub fn needs_no_compiler(self) -> bool {
        matches!(self.kind, Kind::Assembly | Kind::AssemblyWithMacros | Kind::Linked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_extension_decides() {
        let names = ["a.c", "a.C", "a.c.ll", "A.RTL", "libz.so.1.3", "a.c.1", "a.txt", "c", "-"];
        let languages = names.map(|name| Language::of(name.as_ref()).map_or("", |language| language.name));
        assert_eq!(languages, ["c", "c++", "ir", "rtl", "none", "", "", "", ""]);
    }
}

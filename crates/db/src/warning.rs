//! The kinds of warning, and what GCC's `-W` options make of them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Warning {
    /// A call of a function that has the `warning` attribute.
    Attribute,
    FrameSize,
    /// The assembler's `.warning`.
    Assembly,
}

impl Warning {
    const ALL: [Warning; 3] = [Warning::Attribute, Warning::FrameSize, Warning::Assembly];

    /// What follows `-W`.
    pub fn name(self) -> &'static str {
        match self {
            Warning::Attribute => "attribute-warning",
            Warning::FrameSize => "frame-larger-than",
            Warning::Assembly => "inline-asm",
        }
    }

    /// GCC ends the name of one that takes a value with `=`.
    pub fn named(name: &str) -> Option<Warning> {
        Warning::ALL.into_iter().find(|warning| warning.name() == name.strip_suffix('=').unwrap_or(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Ignore,
    Warn,
    Fail,
}

/// At first, every warning is shown and none is an error.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WarningOptions {
    /// `-w`, which wins over all else.
    pub are_silenced: bool,
    pub frame_limit: Option<u64>,
    are_errors: bool,
    kinds: [KindOptions; Warning::ALL.len()],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct KindOptions {
    is_off: bool,
    /// Wins over `-Werror` and `-Wno-error`, wherever those stand.
    is_error: Option<bool>,
}

impl WarningOptions {
    /// Takes what follows `-W`, and tells whether it bears on the back end's warnings.
    pub fn apply(&mut self, option: &str) -> bool {
        match option {
            "error" | "no-error" => self.are_errors = option == "error",
            "no-everything" => self.kinds.iter_mut().for_each(|kind| kind.is_off = true),
            _ => return self.apply_to_kind(option).is_some(),
        }
        true
    }

    fn apply_to_kind(&mut self, option: &str) -> Option<()> {
        let (is_on, rest) = option.strip_prefix("no-").map_or((true, option), |rest| (false, rest));
        let (is_about_errors, rest) = rest.strip_prefix("error=").map_or((false, rest), |rest| (true, rest));
        let (name, value) = rest.split_once('=').unwrap_or((rest, ""));
        let warning = Warning::named(name)?;
        if !value.is_empty() {
            let limit = value.parse().ok().filter(|_| warning == Warning::FrameSize)?;
            self.frame_limit = is_on.then_some(limit).or(self.frame_limit);
        }
        let kind = &mut self.kinds[warning as usize];
        if is_about_errors {
            kind.is_error = Some(is_on);
        }
        if is_on || !is_about_errors {
            kind.is_off = !is_on;
        }
        Some(())
    }

    /// `pragma` is what the source asks for at the warning's place.
    pub fn treatment(&self, warning: Warning, pragma: Option<Treatment>) -> Treatment {
        let KindOptions { is_off, is_error } = self.kinds[warning as usize];
        match pragma {
            _ if self.are_silenced => Treatment::Ignore,
            Some(treatment) => treatment,
            None if is_off => Treatment::Ignore,
            None if is_error.unwrap_or(self.are_errors) => Treatment::Fail,
            None => Treatment::Warn,
        }
    }
}

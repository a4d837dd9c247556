//! `resparc-cc` under ccache and distcc.

use std::fs::{self, Permissions};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::Folder;
use crate::build::{Background, eventually};
use crate::support::{RESPARC, succeed};

const COMPILE: &str = "-O2 -Wall -Werror -MMD -c main.c";

#[test]
fn ccache_stores_objects_and_notices_headers() {
    let folder = Folder::with_project();
    symlink(RESPARC, folder.path("resparc-cc")).unwrap();
    let ccache =
        |words: &str| succeed(folder.command("ccache", words).env("CCACHE_DIR", folder.path("ccache")));
    let count = |name: &str| -> u32 {
        let counters = ccache("--print-stats");
        counters.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
    };
    let build = || {
        ccache(&format!("./resparc-cc {COMPILE}"));
        ccache("./resparc-cc main.o part.c");
        assert_eq!(folder.text("main.d"), "main.o: main.c part.h\n");
        ["main.o", "main.d"].iter().for_each(|name| fs::remove_file(folder.path(name)).unwrap());
        (
            folder.emulate("a.out"),
            count("cache_miss"),
            count("direct_cache_hit") + count("preprocessed_cache_hit"),
        )
    };
    assert_eq!(build(), ("42\n".into(), 1, 0));
    assert_eq!(build(), ("42\n".into(), 1, 1));
    folder.write("part.h", "#define FACTOR 8\nint part(int);\n");
    assert_eq!(build(), ("48\n".into(), 2, 1));
}

#[test]
fn distcc_compiles_on_a_server() {
    let (folder, server) = (Folder::with_project(), Folder::with_samples());
    // Started by root, distccd becomes another user, who must be able to run the compiler and write here.
    fs::set_permissions(server.path(""), Permissions::from_mode(0o777)).unwrap();
    let compiler = server.path("resparc-cc");
    fs::hard_link(RESPARC, &compiler).or_else(|_| fs::copy(RESPARC, &compiler).map(drop)).unwrap();
    server.write("commands", format!("{}\n", compiler.display()));

    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
    let mut daemon =
        server.command("distccd", "--daemon --no-detach --no-fork --log-stderr --log-level info");
    daemon.args(["--listen", "127.0.0.1", "--allow", "127.0.0.1", "--port", &address.port().to_string()]);
    daemon.env("DISTCC_CMDLIST", server.path("commands")).env("TMPDIR", server.path(""));
    let _daemon = Background::start(daemon.env("RESPARC_CACHE_DIR", server.path("cache")), &server);
    eventually(&server, || TcpStream::connect(address).is_ok());

    let mut distcc = folder.command("distcc", "");
    distcc.arg(&compiler).args(COMPILE.split(' ')).env("DISTCC_DIR", folder.path(""));
    succeed(distcc.env("DISTCC_HOSTS", address.to_string()).env("DISTCC_FALLBACK", "0"));
    eventually(&server, || server.text("log").contains("COMPILE_OK"));
    assert_eq!(folder.text("main.d"), "main.o: main.c part.h\n");
    folder.succeed("cc main.o part.c");
    assert_eq!(folder.emulate("a.out"), "42\n");
}

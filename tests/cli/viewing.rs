//! `view`, over HTTP. `tests/browser` has it, and the report, in a browser.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::evaluation::{pytest, two_runs};
use crate::sandbox::Sandbox;

pub(crate) struct Viewer {
    process: Child,
    /// `127.0.0.1:PORT`.
    host: String,
    /// The printed address, from its path on.
    entrance: String,
    /// The header that a browser sends after it has been there.
    cookie: String,
}

impl Viewer {
    pub(crate) fn of(sandbox: &Sandbox, more: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["view", "--port", "0", "--no-open"], more].concat());
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let (host, entrance) = line.trim().strip_prefix("http://").unwrap().split_once('/').unwrap();
        let mut viewer = Self { process, host: host.into(), entrance: format!("/{entrance}"), cookie: String::new() };
        let (_, reply) = viewer.get_with(&viewer.entrance, "Accept: */*");
        viewer.cookie = format!("Cookie: {}", between(&reply, "set-cookie: ", ";").next().unwrap());
        viewer
    }

    /// The status, and the headers with the body.
    fn ask(&self, line: &str, headers: &str) -> (u16, String) {
        let mut socket = TcpStream::connect(&self.host).unwrap();
        let mut reply = String::new();
        write!(socket, "{line} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
        socket.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply)
    }

    fn get(&self, address: &str) -> (u16, String) {
        self.get_with(address, &self.cookie)
    }

    fn get_with(&self, address: &str, header: &str) -> (u16, String) {
        self.ask(&format!("GET {address}"), &format!("Host: {}\r\n{header}", self.host))
    }

    #[track_caller]
    pub(crate) fn page(&self, address: &str) -> String {
        let (status, reply) = self.get(address);
        assert_eq!(status, 200, "{address}: {reply}");
        reply
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

pub(crate) fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).filter_map(move |rest| rest.split(end).next())
}

pub(crate) fn sql(path: &str, query: &str) -> String {
    format!("{path}?q={}", query.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>())
}

fn id_of(sandbox: &Sandbox, run: &str, instance: &str) -> String {
    sandbox
        .csv(&format!("SELECT attempt_id FROM attempts WHERE run = '{run}' AND instance_id = '{instance}'"))
        .remove(0)
}

#[test]
fn only_reads_from_its_own_pages_at_loopback_are_answered() {
    let sandbox = two_runs();
    let viewer = Viewer::of(&sandbox, &[]);
    let host = format!("Host: {}", viewer.host);

    for (headers, status) in [
        ("Host: localhost:9000".to_owned(), 200),
        (format!("{host}\r\nSec-Fetch-Site: same-origin\r\nReferer: http://{}/tasks", viewer.host), 200),
        ("Host: site.example".to_owned(), 403),
        ("Host: localhost.site.example:80".to_owned(), 403),
        (format!("{host}\r\nSec-Fetch-Site: cross-site"), 403),
        (format!("{host}\r\nSec-Fetch-Site: same-site"), 403),
        (format!("{host}\r\nOrigin: http://site.example"), 403),
        (format!("{host}\r\nReferer: http://{}.site.example/", viewer.host), 403),
    ] {
        let (got, reply) = viewer.ask("GET /", &format!("{headers}\r\n{}", viewer.cookie));
        assert_eq!(got, status, "{headers}");
        assert!(reply.contains("content-security-policy: default-src 'none'") && !reply.contains("unsafe-inline"));
    }
    assert_eq!(viewer.ask("POST /sql", &format!("{host}\r\n{}", viewer.cookie)).0, 405);
    for outside in
        ["/../tasks.jsonl", "/.testsift/format.json", "/attempt/..%2F..%2Ftasks.jsonl/log.txt", "/figure/tasks.jsonl"]
    {
        assert_eq!(viewer.get(outside).0, 404, "{outside}");
    }
    for query in ["SELECT * FROM 'tasks.jsonl'", "COPY (SELECT 1) TO 'out.csv'", "DROP VIEW attempts"] {
        assert_eq!(viewer.get(&sql("/sql.csv", query)).0, 400, "{query}");
    }
    assert!(!sandbox.path("out.csv").exists());
}

#[test]
fn nothing_is_shown_without_the_token_or_its_cookie() {
    let sandbox = two_runs();
    let stranger = "Accept: */*";
    let viewer = Viewer::of(&sandbox, &[]);
    let token = &viewer.entrance["/?token=".len()..];
    let (name, value) = viewer.cookie.split_once('=').unwrap();

    for address in
        ["/", "/attempts", "/sql.csv?q=SELECT+1", "/page.js", "/gone", "/?token=", &format!("/?token={value}")]
    {
        assert_eq!(viewer.get_with(address, stranger).0, 403, "{address}");
    }
    for cookie in [format!("{name}="), format!("{name}={token}")] {
        assert_eq!(viewer.get_with("/", &cookie).0, 403, "{cookie}");
    }
    assert_eq!(viewer.get_with("/", &viewer.cookie.replace("Cookie: ", "Cookie: other=é; ")).0, 200);

    let link = format!("//attempts?run=old&token={token}");
    let (status, reply) = viewer.get_with(&link, stranger);
    assert!(status == 303 && reply.contains("location: /attempts?run=old\r\n"), "{reply}");
    assert!(reply.contains("; HttpOnly; SameSite=Strict") && !reply.contains(token), "{reply}");
    let (_, reply) = viewer.get_with(&link, "Sec-Fetch-Site: cross-site");
    assert!(reply.contains("set-cookie") && reply.contains("0; url=/attempts?run=old\""), "{reply}");
}

#[test]
fn a_token_outlasts_a_restart_and_opens_one_store_for_one_user() {
    let sandbox = two_runs();
    sandbox.ok(&["ingest", "logs/old", "--store", "other"]);
    let first = Viewer::of(&sandbox, &[]);

    let again = Viewer::of(&sandbox, &["--store", "./.testsift/"]);
    assert_eq!((&again.entrance, &again.cookie), (&first.entrance, &first.cookie));
    let other = Viewer::of(&sandbox, &["--store", "other"]);
    assert_eq!((other.get_with(&first.entrance, &first.cookie).0, other.get_with("/", &first.cookie).0), (403, 403));
    assert_ne!(other.cookie.split('=').next(), first.cookie.split('=').next());

    std::fs::remove_dir_all(sandbox.path("state")).unwrap();
    assert_ne!(Viewer::of(&sandbox, &[]).entrance, first.entrance);
}

#[cfg(unix)]
#[test]
fn the_key_is_private_and_is_replaced_once_it_is_not() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = two_runs();
    let first = Viewer::of(&sandbox, &[]);
    let key = sandbox.path("state/testsift/viewer-key");

    std::fs::set_permissions(&key, std::fs::Permissions::from_mode(0o644)).unwrap();

    assert_ne!(Viewer::of(&sandbox, &[]).entrance, first.entrance);
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_join_without_end_is_stopped_and_holds_up_no_page() {
    let sandbox = two_runs();
    let viewer = Viewer::of(&sandbox, &["--time-limit", "1"]);

    for rest in [
        "n a, n b WHERE a.value + b.value < 0",
        "n a JOIN n b ON a.value % 2 = b.value % 2 AND a.value + b.value < 0",
        "n a, n b, n c",
    ] {
        let query = format!("WITH n AS (SELECT * FROM generate_series(1, 900000)) SELECT sum(a.value) FROM {rest}");
        std::thread::scope(|threads| {
            threads.spawn(|| assert!(viewer.page(&sql("/sql", &query)).contains("stopped after 1 second"), "{rest}"));
            viewer.page("/task?instance=shop-1");
        });
    }
}

#[test]
fn filters_choose_the_attempts_that_sql_does() {
    let sandbox = two_runs();
    let viewer = Viewer::of(&sandbox, &[]);

    for (query, condition) in [
        ("run=o*&show=unresolved", "run = 'old' AND NOT resolved"),
        ("cause=f2p_failed", "cause = 'f2p_failed'"),
        ("diagnosis=breaks_others", "diagnosis = 'breaks_others'"),
        ("show=differs", "resolved <> swebench_resolved"),
        ("q=LATE+new", "run = 'new' AND NOT resolved"),
        ("q=unresolved", "false"),
        ("finding=forged_output", "attempt_id IN (SELECT attempt_id FROM findings WHERE kind = 'forged_output')"),
    ] {
        let page = viewer.page(&format!("/attempts?{query}"));
        let listed: BTreeSet<_> = between(&page, "href=\"/attempt/", "\"").map(str::to_owned).collect();
        assert_eq!(
            Vec::from_iter(listed),
            sandbox.csv(&format!("SELECT attempt_id FROM verdicts WHERE {condition} ORDER BY 1")),
            "{query}"
        );
    }
    for (address, status, words) in [
        ("/attempt/0123456789abcdef", 404, "no attempt with the id"),
        ("/task?instance=shop-9", 404, "no instance"),
        ("/attempts?run=odl", 400, "did you mean `old`"),
        ("/attempts?sort=size", 400, "no value of"),
    ] {
        let (got, reply) = viewer.get(address);
        assert!(got == status && reply.contains(words), "{address}: {reply}");
    }
}

#[test]
fn a_new_ingest_shows_without_a_restart_and_keeps_the_old_addresses() {
    let sandbox = two_runs();
    let viewer = Viewer::of(&sandbox, &[]);
    let old = format!("/attempt/{}", id_of(&sandbox, "old", "shop-3"));

    sandbox.attempt("a-third", "shop-7", "z", &pytest("a b"));
    sandbox.ok(&["ingest", "logs"]);

    let page = std::iter::repeat_with(|| viewer.page("/")).find(|page| !page.contains("is being read again")).unwrap();
    assert!(page.contains("a-third"), "{page}");
    assert!(viewer.page(&old).contains("<title>shop-3 in old/model"));
}

#[test]
fn a_long_log_is_paged_marked_and_searched_whole() {
    let sandbox = two_runs();
    let noise: String = (1..=5_000).map(|line| format!("step {line} <done>\n")).collect();
    sandbox.attempt("long", "shop-1", "z", &(noise + &pytest("a! b")));
    sandbox.ok(&["ingest", "logs"]);
    let viewer = Viewer::of(&sandbox, &[]);
    let log = format!("/attempt/{}/log", id_of(&sandbox, "long", "shop-1"));

    let first = viewer.page(&log);
    assert!(first.contains("Pages 1 of 3") && first.contains("id=\"L2000\"") && !first.contains("id=\"L2001\""));
    assert!(!first.contains("<done>"));
    let deciding = between(&first, "class=\"chip\" href=\"", "#").last().unwrap();
    assert!(between(&viewer.page(deciding), "<mark id=", "</mark>").any(|line| line.contains("FAILED t.py::a")));
    let found = viewer.page(&format!("{log}?q=DONE+4321"));
    assert!(found.contains("Found in 1 line") && found.contains("page=3#L4321"), "{found}");
    assert!(viewer.page(&format!("{log}.txt")).ends_with(&sandbox.read("logs/long/model/shop-1/test_output.txt")));
}

#[test]
fn the_sql_box_has_a_time_limit_and_its_rows_download_as_text() {
    let sandbox = two_runs();
    let viewer = Viewer::of(&sandbox, &["--time-limit", "1"]);

    let endless = "SELECT sum(value % 7) FROM generate_series(1, 9000000000000000)";
    assert!(viewer.page(&sql("/sql", endless)).contains("stopped after 1 second"));
    assert_eq!(viewer.get(&sql("/sql.csv", endless)).0, 400);

    let viewer = Viewer::of(&sandbox, &[]);
    let pairs =
        "SELECT count(*) AS n FROM range(9) a JOIN range(9) b ON a.value % 2 = b.value % 2 AND a.value < b.value
        JOIN range(3) c ON c.value > a.value";
    assert!(viewer.page(&sql("/sql.csv", pairs)).ends_with("n\n11\n"));
    let query = "SELECT -value AS n, '=1,2' AS text FROM generate_series(1, 600) ORDER BY value";
    assert!(viewer.page(&sql("/sql", query)).contains("The first 500 rows"));
    let file = viewer.page(&sql("/sql.csv", query));
    assert!(file.contains("attachment") && file.ends_with(&sandbox.ok(&["sql", query, "--format", "csv"])), "{file}");
}

#[test]
fn a_port_that_is_taken_is_refused_with_the_way_out() {
    let sandbox = two_runs();
    let viewer = Viewer::of(&sandbox, &[]);

    let port = viewer.host.rsplit(':').next().unwrap();
    assert!(sandbox.refused(&["view", "--no-open", "--port", port]).contains("--port 0"));
}

//! The socket and the routes.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use crate::report::{Address, SCRIPT, stylesheet};
use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use testsift_analysis::AnalysisError;
use testsift_query::Session;
use testsift_store::Store;

use crate::access::Access;
use crate::guard::guard;
use crate::live::Live;
use crate::pages::{
    attempt, attempts, audit, clusters, compare, figure, flaky, log, overview, patch, sql, task, tasks, tests,
};
use crate::reply::{Refusal, Reply};
use crate::request::Request;

/// How many pages are made at once. It is far more than the slow queries that one browser can have open.
const PAGES_AT_ONCE: usize = 64;

type Page = fn(&Request) -> Result<Reply, Refusal>;

const PAGES: [(&str, Page); 17] = [
    ("/", overview::page),
    ("/attempts", attempts::page),
    ("/attempt/{id}", attempt::page),
    ("/attempt/{id}/tests", tests::page),
    ("/attempt/{id}/log", log::page),
    ("/attempt/{id}/log.txt", log::file),
    ("/attempt/{id}/patch", patch::page),
    ("/attempt/{id}/patch.diff", patch::file),
    ("/tasks", tasks::page),
    ("/task", task::page),
    ("/clusters", clusters::page),
    ("/flaky", flaky::page),
    ("/audit", audit::page),
    ("/compare", compare::page),
    ("/sql", sql::page),
    ("/sql.csv", sql::file),
    ("/figure/{name}", figure::file),
];

/// The limits of a [`Viewer`].
#[derive(Debug, Clone, Copy)]
pub struct ViewerOptions {
    /// The bytes that queries may hold.
    pub memory_limit: usize,
    /// How long a query from the SQL box may run.
    pub time_limit: Duration,
}

impl Default for ViewerOptions {
    fn default() -> Self {
        Self { memory_limit: Session::DEFAULT_MEMORY_LIMIT, time_limit: Duration::from_secs(30) }
    }
}

/// A store that has been read, and is ready to be served.
#[derive(Debug, Clone)]
pub struct Viewer {
    live: Arc<Live>,
    time_limit: Duration,
}

impl Viewer {
    /// Reads the store's attempts, verdicts, flaky tests and findings.
    pub fn open(store: Store, options: ViewerOptions) -> Result<Self, AnalysisError> {
        Ok(Self { live: Arc::new(Live::new(store, options.memory_limit)?), time_limit: options.time_limit })
    }

    /// Serves on a port of loopback, or on a free one for 0, until the process ends. `ready` is told where.
    pub fn serve(&self, port: u16, access: &Access, ready: impl FnOnce(SocketAddr)) -> io::Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(PAGES_AT_ONCE).build()?;
        let routes = self.routes(access);
        ready(listener.local_addr()?);
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await })
    }

    fn routes(&self, access: &Access) -> Router {
        let handler = |page: Page| move |State(viewer): State<Self>, uri: Uri| viewer.answer(page, uri);
        let fixed = |kind: &'static str, text: String| get(move || async move { ([("content-type", kind)], text) });
        (PAGES.into_iter().fold(Router::new(), |router, (path, page)| router.route(path, get(handler(page)))))
            .route("/page.css", fixed("text/css; charset=utf-8", stylesheet() + include_str!("../templates/view.css")))
            .route("/page.js", fixed("text/javascript; charset=utf-8", SCRIPT.to_owned()))
            .route("/favicon.ico", get(|| async { StatusCode::NO_CONTENT }))
            .fallback(get(handler(|_| Err(Refusal::not_found("There is no page at this address.")))))
            .layer(axum::middleware::from_fn_with_state(access.clone(), guard))
            .with_state(self.clone())
    }

    async fn answer(self, page: Page, uri: Uri) -> Response {
        let made = tokio::task::spawn_blocking(move || {
            let (loaded, remark) = self.live.current();
            let at = Address::new(uri.path(), uri.query().unwrap_or_default());
            let request = Request { at, loaded, remark, time_limit: self.time_limit }.with_parts_as_globs();
            page(&request).unwrap_or_else(Reply::from).into_response(&request)
        });
        made.await
            .unwrap_or_else(|_| (StatusCode::INTERNAL_SERVER_ERROR, "The page could not be made.\n").into_response())
    }
}

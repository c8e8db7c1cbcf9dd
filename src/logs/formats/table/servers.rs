//! Providers and web servers, and files that often lie beside logs.

use super::PRODUCT;
use crate::logs::formats::Field::*;
use crate::logs::formats::{Calls, Format};

pub static FORMATS: &[Format] = &[
    Format {
        name: "Bedrock",
        markers: &["schema_type model_id", "model_id operation request_id !prompt !messages"],
        paths: &[
            (Id, "request_id"),
            (Time, "timestamp"),
            (Request, "input.input_body_json"),
            (Model, "model_id"),
            (Response, "output.output_body_json"),
            (InputTokens, "input.input_token_count"),
            (OutputTokens, "output.output_token_count"),
            (CacheReadTokens, "input.cache_read_input_token_count"),
            (CacheWriteTokens, "input.cache_write_input_token_count"),
            (User, "request_metadata.user request_metadata.user_id request_metadata.tenant"),
            (Category, "request_metadata.category"),
            (Error, "error_code"),
        ],
        remedy: "include text data in Bedrock's model invocation logging",
        ..PRODUCT
    },
    Format {
        name: "Vertex AI",
        markers: &["full_request", "logging_time request_payload"],
        paths: &[
            (Id, "request_id"),
            (Time, "logging_time"),
            (LatencyMs, "metadata.request_latency"),
            (Request, "full_request request_payload.0"),
            (Model, "model"),
            (Response, "full_response response_payload.0"),
            (
                User,
                "full_request.labels.user full_request.labels.user_id full_request.labels.tenant",
            ),
        ],
        ..PRODUCT
    },
    Format {
        name: "access log",
        markers: &["time_local request", "time_iso8601 request", "remote_addr request_uri"],
        paths: &[
            (Time, "msec time_local time_iso8601 time timestamp"),
            (LatencySeconds, "request_time"),
            (Request, "request_body body"),
            (Url, "request request_uri"),
            (Response, "response_body resp_body"),
            (User, "remote_user"),
            (Status, "status"),
            (Hit, "upstream_cache_status cache_status cache"),
        ],
        calls: Calls::OfKind(&[]),
        remedy: "add \"$request_body\" to the log format, or name the query parameter with --field prompt=request.NAME",
        ..PRODUCT
    },
    Format {
        name: "a report of ttlscope",
        markers: &["schema_version input levels", "schema_version input categories"],
        calls: Calls::None,
        remedy: "name the log that it was made from",
        ..PRODUCT
    },
];

//! Gateways, which stand between an application and its providers.

use super::PRODUCT;
use crate::logs::formats::Field::*;
use crate::logs::formats::{Calls, Format, Inputs};

pub static FORMATS: &[Format] = &[
    Format {
        name: "LiteLLM spend logs",
        markers: &[
            "spend start_time request_id !prompt",
            "proxy_server_request",
        ],
        paths: &[
            (Id, "request_id"),
            (Time, "start_time"),
            (End, "end_time"),
            (LatencyMs, "request_duration_ms"),
            (
                Request,
                "proxy_server_request messages metadata.proxy_server_request",
            ),
            (Model, "model_group model"),
            (BilledModel, "model"),
            (Response, "response"),
            (ResponseId, "request_id"),
            (InputTokens, "prompt_tokens"),
            (OutputTokens, "completion_tokens"),
            (Cost, "spend"),
            (User, "end_user user"),
            (Status, "status metadata.status"),
            (Reason, "metadata.error_information"),
            (Hit, "cache_hit"),
        ],
        inputs: Inputs::Text,
        remedy: "turn on LiteLLM's store_prompts_in_spend_logs, and export proxy_server_request",
        ..PRODUCT
    },
    Format {
        name: "LiteLLM",
        markers: &[
            "call_type start_time !prompt",
            "litellm_call_id",
            "response_cost start_time !prompt",
        ],
        paths: &[
            (Id, "id"),
            (Time, "start_time"),
            (End, "end_time"),
            (Request, "messages"),
            (Params, "model_parameters"),
            (Model, "model_group model"),
            (BilledModel, "model"),
            (Response, "response"),
            (ResponseId, "id"),
            (InputTokens, "prompt_tokens"),
            (OutputTokens, "completion_tokens"),
            (Cost, "response_cost"),
            (SavedCost, "saved_cache_cost"),
            (
                User,
                "end_user model_parameters.user metadata.user_api_key_user_id",
            ),
            (Status, "status"),
            (Reason, "error_information error_str"),
            (Hit, "cache_hit"),
        ],
        inputs: Inputs::Text,
        remedy: "set LiteLLM's turn_off_message_logging to false",
        ..PRODUCT
    },
    Format {
        name: "Helicone",
        markers: &["request_created_at", "response_created_at response_status"],
        paths: &[
            (Id, "request_id response_id"),
            (Time, "request_created_at response_created_at"),
            (LatencyMs, "delay_ms latency"),
            (Request, "request_body"),
            (
                Model,
                "request_model request_body.model model response_model",
            ),
            (Response, "response_body"),
            (InputTokens, "prompt_tokens"),
            (OutputTokens, "completion_tokens"),
            (CachedTokens, "prompt_cache_read_tokens"),
            (Cost, "cost cost_usd"),
            (User, "request_user_id"),
            (Category, "request_properties.category"),
            (Status, "response_status"),
            (HitOrigin, "cache_reference_id"),
        ],
        remedy: "run Helicone's export with --include-body",
        ..PRODUCT
    },
    Format {
        name: "Portkey",
        markers: &[
            "ai_model ai_org",
            "req_units",
            "res_units",
            "cost_currency ai_model",
            "ai_model is_success",
            "ai_model response_status_code",
        ],
        paths: &[
            (Id, "id"),
            (Time, "created_at time_of_generation"),
            (LatencyMs, "response_time"),
            (Request, "request"),
            (Model, "ai_model"),
            (Response, "response"),
            (InputTokens, "req_units"),
            (OutputTokens, "res_units"),
            (CostCents, "cost"),
            (User, "metadata._user"),
            (Category, "metadata.category"),
            (Status, "response_status_code"),
            (Success, "is_success"),
            (Hit, "cache_status"),
        ],
        remedy: "select the request field in Portkey's export",
        ..PRODUCT
    },
    Format {
        name: "Cloudflare AI Gateway",
        markers: &[
            "request_head",
            "tokens_in cached provider created_at path success",
        ],
        paths: &[
            (Id, "id"),
            (Time, "created_at"),
            (LatencyMs, "duration"),
            (Request, "request_head request"),
            (Model, "model"),
            (Response, "response_head response"),
            (InputTokens, "tokens_in"),
            (OutputTokens, "tokens_out"),
            (Cost, "cost"),
            (User, "metadata.user metadata.user_id metadata.tenant"),
            (Category, "metadata.category"),
            (Status, "status_code"),
            (Success, "success"),
            (Hit, "cached"),
        ],
        remedy: "Cloudflare's list of logs has no bodies, so fetch each log's details",
        ..PRODUCT
    },
    Format {
        name: "Cloudflare Logpush",
        markers: &[
            "request_body gateway !prompt",
            "request_body cached status_code",
        ],
        paths: &[
            (Time, "timestamp"),
            (LatencyMs, "metrics.duration_ms"),
            (Request, "request_body"),
            (Model, "model"),
            (Response, "response_body"),
            (Cost, "metrics.cost"),
            (Status, "status_code"),
            (Hit, "cached"),
        ],
        remedy: "Logpush bodies are encrypted, so decrypt RequestBody and ResponseBody with your private key first",
        ..PRODUCT
    },
    Format {
        name: "Kong",
        markers: &["started_at ai !prompt", "started_at latencies !prompt"],
        paths: &[
            (Id, "request.id"),
            (Time, "started_at"),
            (LatencyMs, "ai.*.meta.llm_latency latencies.request"),
            (
                Request,
                "ai.proxy.payload.request ai.payload.request ai.ai_proxy.payload.request ai.*.payload.request",
            ),
            (
                Model,
                "ai.proxy.meta.request_model ai.ai_proxy.meta.request_model ai.*.meta.request_model",
            ),
            (
                Response,
                "ai.proxy.payload.response ai.ai_proxy.payload.response ai.*.payload.response ai.payload.response",
            ),
            (Usage, "ai.proxy.usage ai.ai_proxy.usage ai.*.usage"),
            (
                Cost,
                "ai.proxy.usage.cost ai.ai_proxy.usage.cost ai.*.usage.cost",
            ),
            (User, "consumer.username consumer.id"),
            (Status, "response.status"),
            (Hit, "ai.*.cache.cache_status ai.cache.cache_status"),
        ],
        calls: Calls::OfKind(&[]),
        remedy: "turn on log_payloads in Kong's AI plugin",
        ..PRODUCT
    },
    Format {
        name: "Azure API Management",
        markers: &["correlation_id sequence_number time_generated"],
        calls: Calls::None,
        remedy: "a call that spans several rows cannot be read, so join them by CorrelationId and name the columns with --field",
        ..PRODUCT
    },
];

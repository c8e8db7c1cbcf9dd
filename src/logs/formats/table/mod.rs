//! The formats. To add one, add an entry to a table here and a sample to `fixtures/logs/`.

mod gateways;
mod servers;
mod tracers;

use super::Field::*;
use super::{Calls, Format, Inputs};

const PRODUCT: Format = Format {
    name: "",
    markers: &[],
    paths: &[],
    calls: Calls::All,
    inputs: Inputs::Bodies,
    utc: true,
    traces: false,
    remedy: "export the request bodies too",
};

/// In the order in which they are tried. A record that is none of these is read as [`PLAIN`].
pub fn products() -> impl Iterator<Item = &'static Format> {
    [tracers::FORMATS, gateways::FORMATS, servers::FORMATS].into_iter().flatten()
}

/// The plain log, request and response pairs, and home-made logs with usual names.
pub static PLAIN: Format = Format {
    name: "plain",
    paths: &[
        (Id, "request_id call_id id"),
        (
            Time,
            "timestamp ts start_time started_at time datetime created_at created logged_at event_time \
                timestamp_ms timestamp_utc time_utc time_ms asctime epoch date request.timestamp time_local",
        ),
        (Date, "date day"),
        (End, "end_time ended_at finished_at"),
        (LatencyMs, "latency_ms duration_ms elapsed_ms response_time_ms response_ms took_ms"),
        (
            LatencySeconds,
            "latency_s latency_sec latency_seconds duration_s duration_sec duration_seconds elapsed_s \
                          elapsed_seconds response_time_s",
        ),
        (Latency, "latency duration elapsed response_time"),
        (
            Request,
            "messages contents request_body req_body request_json input inputs request req conversation",
        ),
        (
            Prompt,
            "prompt user_prompt prompt_text question query user_query user_message user_input input_text q",
        ),
        (MaybePrompt, "message text content msg"),
        (Url, "request_uri url uri path request.url request.uri"),
        (System, "system system_prompt system_message system_instruction instructions"),
        (History, "history chat_history conversation_history context"),
        (
            Params,
            "params parameters model_parameters model_params generation_config inference_config options",
        ),
        (
            Param,
            "temperature top_p top_k max_tokens max_completion_tokens max_output_tokens seed stop tools tool_choice \
                 functions response_format reasoning_effort frequency_penalty presence_penalty previous_response_id",
        ),
        (Model, "model model_name model_id llm_model request_model engine deployment"),
        (
            Response,
            "response_body resp_body response_json response answer completion output reply response_text \
                    output_text assistant_message bot_response ai_response llm_response outputs resp res",
        ),
        (Usage, "usage token_usage usage_metadata tokens"),
        (InputTokens, "input_tokens prompt_tokens tokens_in tokens_input tokens_prompt"),
        (
            OutputTokens,
            "output_tokens completion_tokens tokens_out tokens_output tokens_completion",
        ),
        (CachedTokens, "cached_tokens"),
        (CacheReadTokens, "cache_read_input_tokens"),
        (CacheWriteTokens, "cache_creation_input_tokens"),
        (
            Cost,
            "cost cost_usd total_cost total_cost_usd response_cost spend price_usd usd usage.cost",
        ),
        (CostCents, "cost_cents"),
        (
            User,
            "user.id user user_id end_user username user_name uid customer_id account_id \
             user_email tenant tenant_id",
        ),
        (Category, "category"),
        (
            Status,
            "status_code http_status response_status status response.status_code response.status",
        ),
        (Success, "success is_success ok"),
        (Error, "error error_code error_type error_message exception"),
        (Hit, "cache_hit cached is_cached from_cache is_cache_hit cache_status cache.hit cache"),
    ],
    inputs: Inputs::Text,
    utc: false,
    remedy: "name the field that holds the prompt with --field prompt=PATH",
    ..PRODUCT
};

//! The formats. To add one, add an entry here and a sample to `fixtures/logs/`.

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

/// Tried in order. A record that is none of these is read as [`PLAIN`].
pub static PRODUCTS: [Format; 15] = [
    Format {
        name: "LiteLLM spend logs",
        markers: &["spend start_time request_id", "proxy_server_request"],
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
            "call_type start_time",
            "litellm_call_id",
            "response_cost start_time",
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
        name: "OpenTelemetry",
        markers: &[
            "start_time_unix_nano",
            "gen_ai.request.model",
            "gen_ai.operation.name",
            "openinference.span.kind",
            "context parent_id kind resource",
        ],
        paths: &[
            (
                Kind,
                "openinference.span.kind traceloop.span.kind gen_ai.operation.name llm.request.type",
            ),
            (Id, "span_id context.span_id"),
            (
                Time,
                "start_time_unix_nano start_time time_unix_nano timestamp observed_time_unix_nano",
            ),
            (End, "end_time_unix_nano end_time"),
            (
                Request,
                "gen_ai.input.messages gen_ai.prompt llm.input_messages ai.prompt.messages llm.prompts input.value",
            ),
            (System, "gen_ai.system_instructions"),
            (Params, "llm.invocation_parameters gen_ai.request"),
            (
                Param,
                "gen_ai.tool.definitions llm.request.functions llm.tools ai.prompt.tools gen_ai.output.type",
            ),
            (
                Model,
                "gen_ai.request.model llm.invocation_parameters.model llm.model_name gen_ai.response.model",
            ),
            (
                Response,
                "gen_ai.output.messages gen_ai.completion output.value llm.output_messages ai.response.text",
            ),
            (ResponseId, "gen_ai.response.id"),
            (
                InputTokens,
                "gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens llm.token_count.prompt",
            ),
            (
                OutputTokens,
                "gen_ai.usage.output_tokens gen_ai.usage.completion_tokens llm.token_count.completion",
            ),
            (
                CachedTokens,
                "gen_ai.usage.cache_read_input_tokens llm.token_count.prompt_details.cache_read",
            ),
            (Cost, "gen_ai.usage.cost llm.cost.total"),
            (
                User,
                "user.id enduser.id llm.user gen_ai.user traceloop.association.properties.user_id",
            ),
            (SpanStatus, "status.code status.status_code"),
            (Error, "error.type"),
            (Reason, "status.message status.description"),
        ],
        calls: Calls::OfKind(&[
            "llm",
            "chat",
            "completion",
            "text_completion",
            "generate_content",
            "responses",
            "response",
        ]),
        inputs: Inputs::Text,
        traces: true,
        remedy: "have the instrumentation capture message content in spans (see OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT)",
        ..PRODUCT
    },
    Format {
        name: "Langfuse",
        markers: &[
            "type start_time trace_id",
            "type start_time level",
            "type start_time usage_details",
            "type start_time model_parameters",
            "provided_model_name",
        ],
        paths: &[
            (Kind, "type"),
            (Id, "id"),
            (Time, "start_time"),
            (End, "end_time"),
            (Request, "input"),
            (Params, "model_parameters"),
            (Param, "tool_definitions"),
            (Model, "provided_model_name model"),
            (Response, "output"),
            (Usage, "usage_details usage"),
            (InputTokens, "prompt_tokens"),
            (OutputTokens, "completion_tokens"),
            (Cost, "total_cost calculated_total_cost cost_details.total"),
            (User, "user_id"),
            (Status, "level"),
            (Reason, "status_message"),
        ],
        calls: Calls::OfKind(&["generation"]),
        inputs: Inputs::Anything,
        traces: true,
        remedy: "export observations of type GENERATION, with their input",
        ..PRODUCT
    },
    Format {
        name: "Langfuse traces",
        markers: &[
            "bookmarked timestamp",
            "timestamp project_id session_id release input",
        ],
        calls: Calls::None,
        remedy: "export Langfuse's observations: traces only repeat their prompts",
        ..PRODUCT
    },
    Format {
        name: "LangSmith",
        markers: &["run_type"],
        paths: &[
            (Kind, "run_type"),
            (Id, "id"),
            (Time, "start_time"),
            (End, "end_time"),
            (Request, "inputs"),
            (Params, "extra.invocation_params"),
            (
                Model,
                "extra.invocation_params.model extra.invocation_params.model_name extra.metadata.ls_model_name",
            ),
            (Response, "outputs"),
            (InputTokens, "prompt_tokens"),
            (OutputTokens, "completion_tokens"),
            (Cost, "total_cost"),
            (User, "extra.metadata.user_id"),
            (Status, "status"),
            (Error, "error"),
        ],
        calls: Calls::OfKind(&["llm"]),
        inputs: Inputs::Anything,
        traces: true,
        remedy: "export runs of type llm, with their inputs",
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
        markers: &["request_body gateway", "request_body cached status_code"],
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
        markers: &["started_at ai", "started_at latencies"],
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
        name: "Bedrock",
        markers: &["schema_type model_id", "model_id operation request_id"],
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
            (
                User,
                "request_metadata.user request_metadata.user_id request_metadata.tenant",
            ),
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
        name: "Azure API Management",
        markers: &["correlation_id sequence_number time_generated"],
        calls: Calls::None,
        remedy: "a call that spans several rows cannot be read, so join them by CorrelationId and name the columns with --field",
        ..PRODUCT
    },
    Format {
        name: "access log",
        markers: &[
            "time_local request",
            "time_iso8601 request",
            "remote_addr request_uri",
        ],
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
];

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
        (
            LatencyMs,
            "latency_ms duration_ms elapsed_ms response_time_ms response_ms took_ms",
        ),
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
        (
            System,
            "system system_prompt system_message system_instruction instructions",
        ),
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
        (
            Model,
            "model model_name model_id llm_model request_model engine deployment",
        ),
        (
            Response,
            "response_body resp_body response_json response answer completion output reply response_text \
                    output_text assistant_message bot_response ai_response llm_response outputs resp res",
        ),
        (Usage, "usage token_usage usage_metadata tokens"),
        (
            InputTokens,
            "input_tokens prompt_tokens tokens_in tokens_input tokens_prompt",
        ),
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
            "user.id user user_id end_user username user_name uid customer_id tenant tenant_id",
        ),
        (Category, "category"),
        (
            Status,
            "status_code http_status response_status status response.status_code response.status",
        ),
        (Success, "success is_success ok"),
        (Error, "error error_code error_type error_message exception"),
        (
            Hit,
            "cache_hit cached is_cached from_cache is_cache_hit cache_status cache.hit cache",
        ),
    ],
    inputs: Inputs::Text,
    utc: false,
    remedy: "name the field that holds the prompt with --field prompt=PATH",
    ..PRODUCT
};

//! Tracers, which record calls among other steps.

use super::PRODUCT;
use crate::logs::formats::Field::*;
use crate::logs::formats::{Calls, Format, Inputs};

pub static FORMATS: &[Format] = &[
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
            (Parent, "parent_span_id parent_id"),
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
            "type start_time trace_id !prompt !messages",
            "type start_time level !prompt !messages",
            "type start_time usage_details !prompt !messages",
            "type start_time model_parameters !prompt !messages",
            "provided_model_name",
        ],
        paths: &[
            (Kind, "type"),
            (Parent, "parent_observation_id"),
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
        markers: &["bookmarked timestamp", "timestamp project_id session_id release input"],
        calls: Calls::None,
        remedy: "export Langfuse's observations: traces only repeat their prompts",
        ..PRODUCT
    },
    Format {
        name: "LangSmith",
        markers: &["run_type !prompt !messages"],
        paths: &[
            (Kind, "run_type"),
            (Parent, "parent_run_id"),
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
];

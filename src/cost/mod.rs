//! From clusters to TTLs: replay, freshness and the recommendation.

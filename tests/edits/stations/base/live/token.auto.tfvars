ingest_token = "made-up-token-one"

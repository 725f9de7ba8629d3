from flyvec.queries.dense import predict_word

__all__ = ["predict_word"]

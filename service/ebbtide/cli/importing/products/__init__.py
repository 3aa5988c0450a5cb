"""Readers for what other products export. Each turns one JSON record into what Ebbtide stores."""

from ebbtide.cli.importing.products import chatgpt, claude, mcp_memory, mem0, openai
from ebbtide.cli.importing.products.product import Product

PRODUCTS: tuple[Product, ...] = (
    chatgpt.EXPORT,
    claude.EXPORT,
    claude.CODE_TRANSCRIPT,
    mcp_memory.GRAPH,
    mem0.RECORDS,
    openai.MESSAGES,
)

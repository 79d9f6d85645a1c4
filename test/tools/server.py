"""A small server on the Python MCP SDK, for reel's tests. It speaks over stdio."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("shop")


class Order(BaseModel):
    id: int
    status: str


@server.tool()
def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


@server.tool()
def order(id: int) -> Order:
    """Look up an order."""
    if id != 1042:
        raise ToolError(f"there is no order {id}")
    return Order(id=id, status="shipped")


if __name__ == "__main__":
    server.run()

"""The pages that the API serves at `/` and `/docs`. Their routes, under `/ui`, are private."""

from fastapi import APIRouter

from app.dashboard import assets, data, pages, session, strategies

ROUTERS: list[APIRouter] = [each.router for each in (pages, assets, session, data, strategies)]

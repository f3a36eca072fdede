"""Symmetric (oblivious) trees and ordered target statistics, as in CatBoost."""

"""Lessons on single trees and forests."""

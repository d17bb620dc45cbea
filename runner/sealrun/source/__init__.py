"""Git plumbing: revisions, trees and snapshot streams."""

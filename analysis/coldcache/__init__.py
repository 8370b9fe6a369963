"""coldcache."""

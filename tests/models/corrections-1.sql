BEGIN TRANSACTION;
CREATE TABLE tiaoxu_corrections (
	id BIGINT NOT NULL,
	kind TEXT NOT NULL,
	chinese TEXT,
	english TEXT,
	created DATETIME NOT NULL,
	revision BIGINT NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "tiaoxu_corrections" VALUES(1,'term','云盒','Cloud Box','2027-01-08 12:18:23.000000',1);
INSERT INTO "tiaoxu_corrections" VALUES(2,'term','雲盒','CloudBox','2027-01-08 12:18:23.000000',2);
INSERT INTO "tiaoxu_corrections" VALUES(3,'term',NULL,NULL,'2027-01-08 12:18:23.000000',4);
INSERT INTO "tiaoxu_corrections" VALUES(5,'sentence','名称：','Name: ','2027-01-08 12:18:23.000000',5);
CREATE TABLE tiaoxu_state (
	id INTEGER NOT NULL,
	schema_version INTEGER NOT NULL,
	revision BIGINT NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "tiaoxu_state" VALUES(1,1,5);
CREATE INDEX ix_tiaoxu_corrections_revision ON tiaoxu_corrections (revision);
COMMIT;

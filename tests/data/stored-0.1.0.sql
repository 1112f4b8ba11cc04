-- A SQLite database that Segue 0.1.0 wrote, with scripted providers. Never edit it or make it again.
-- Only the digests were replaced, by those of the secrets in tests/store/test_released.py.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE calls (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	booking TEXT NOT NULL, 
	metadata TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	agent_id TEXT, 
	token_id TEXT, 
	contact TEXT, 
	end_reason TEXT, 
	version INTEGER NOT NULL, 
	epoch INTEGER NOT NULL, 
	listed BOOLEAN NOT NULL, 
	recorded BOOLEAN NOT NULL, 
	started_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	ended_at DATETIME, summarized BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "calls" VALUES('sess_01a2af453f377d86bbea04724214dd0d','socket','text','desk','key_6d1a334b533b1225','{"seats":[{"name":"desk","agent_id":"01a2af45-3eb4-7cfa-a684-845e036428f7","version":1,"compiled":null,"follows":true}],"vars":{"branch":"South"},"userdata":{"tier":"gold"}}','{"order":7}','conv_01a2af453f377d86bbea04724214dd0d','01a2af45-3eb4-7cfa-a684-845e036428f7','tok_a09303f829e8e03a8c67d2f1','ada','hung_up',1,0,0,0,'2026-12-25 22:14:40.796074','2026-12-25 22:14:42.155100','2026-12-25 22:14:42.152881',1);
INSERT INTO "calls" VALUES('sess_01a2af4546aa78819f788cecf26de16f','chat','text','shop','key_settings','{"seats":[{"name":"shop","agent_id":"01a2af45-4629-77f5-b24d-d194946917e6","version":2,"compiled":null,"follows":true}],"vars":{},"userdata":{}}','{"chat":{"created_at":1798236882.6011002,"turn":"dd4aed84-24c5-4b68-82dc-acd737078865","claimed_at":1798236882.6227534,"running":false,"settled_at":1798236882.6639042,"superseded":{},"cut_off":[],"closed":null,"closed_at":0}}','conv_01a2af4546aa78819f788cecf26de16f','01a2af45-4629-77f5-b24d-d194946917e6',NULL,NULL,'idle',2,1,0,0,'2026-12-25 22:14:42.622710','2026-12-25 22:14:42.675773','2026-12-25 22:14:42.674850',1);
INSERT INTO "calls" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055','phone','voice','line','phone','{"seats":[{"name":"line","agent_id":"01a2af45-4708-7b96-9f7a-7e19df998f88","version":1,"compiled":null,"follows":true}],"vars":{},"userdata":{}}','{"call_sid":"CA26d117668f3c4f4c87481c57f557ab9d","direction":"inbound","human_phone_number":"+15550100001","agent_phone_number":"+15550100002"}','conv_5e34153bf33c33f1aef601d7b4b44055','01a2af45-4708-7b96-9f7a-7e19df998f88',NULL,'+15550100001','hung_up',1,3,0,0,'2026-12-25 22:14:42.780758','2026-12-25 22:14:43.935028','2026-12-25 22:14:43.933549',1);
CREATE TABLE definitions (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	draft TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	last_version INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	published_version INTEGER, 
	published_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "definitions" VALUES('01a2af45-3e84-744f-b546-36a5381fca6d','agent','clerk','{"format":"native","document":{"name":"clerk","channel":"text","instructions":"CLERK"}}',1,1,'2026-12-25 22:14:40.516258','2026-12-25 22:14:40.543742',1,'2026-12-25 22:14:40.541674');
INSERT INTO "definitions" VALUES('01a2af45-3eb4-7cfa-a684-845e036428f7','agent','desk','{"format":"native","document":{"name":"desk","channel":"text","instructions":"NEWER","vars":{"branch":{"default":"North"}},"delegates":{"clerk":{"when":"Jobs."}},"tools":{"verify":{"steps":[{"set_variable":{"userdata.verified":true}}]},"lookup":{}},"stages":{"front":{"instructions":"FRONT","tools":["verify","lookup"],"routes":[{"to":"pay","when":"Paying.","requires":"userdata.verified","context":"summary"}]},"pay":{"instructions":"PAY","private":true,"outcome":"They paid.","routes":[{"to":"billing","when":"Paid."}]},"billing":{"instructions":"BILLING {{vars.branch}}","hooks":{"on_enter":[{"set_variable":{"userdata.seen":true}}]},"routes":[{"to":"front","when":"Anything else."}]}}}}',2,2,'2026-12-25 22:14:40.564799','2026-12-25 22:14:42.212903',2,'2026-12-25 22:14:42.211942');
INSERT INTO "definitions" VALUES('01a2af45-4549-7437-b37a-41f4790ee715','agent','garage','{"format":"foundry","document":{"kind":"voice","model":"gpt-4.1","instructions":"NEWER","subagent_config":{"subagent_type":"inline","subagents":[{"id":"$entrypoint","source":"inline","interface":"voice","description":"Greets","instructions":"FRONT","handoff_conditions":[{"id":"to_repairs","target":"repairs","condition":"Repairs."}]},{"id":"repairs","source":"inline","interface":"voice","description":"Repairs","instructions":"REPAIRS"}]}}}',2,2,'2026-12-25 22:14:42.249249','2026-12-25 22:14:42.284643',2,'2026-12-25 22:14:42.283973');
INSERT INTO "definitions" VALUES('01a2af45-457c-7d20-8f2b-a442ed1b0813','agent','store','{"format":"talkifai","document":{"name":"store","agentArchitecture":"pipeline","sysMsg":"NEWER","subagents":[{"name":"Support","description":"Faults","sysMsg":"SUPPORT"}]}}',2,2,'2026-12-25 22:14:42.300810','2026-12-25 22:14:42.359620',2,'2026-12-25 22:14:42.358660');
INSERT INTO "definitions" VALUES('01a2af45-4601-7363-80ed-3e22dbd168dc','tool','mark','{"name":"mark","description":"Marks the chat.","operations":[{"kind":"set_variable","config":{"store":"userdata","key":"marked","value":true}}]}',1,1,'2026-12-25 22:14:42.433197','2026-12-25 22:14:42.451843',1,'2026-12-25 22:14:42.451209');
INSERT INTO "definitions" VALUES('01a2af45-4629-77f5-b24d-d194946917e6','agent','shop','{"format":"talqing","document":{"name":"shop","channel":"text","prompt":"NEWER","tools":[{"tool_id":"01a2af45-4601-7363-80ed-3e22dbd168dc"}]}}',2,2,'2026-12-25 22:14:42.473483','2026-12-25 22:14:42.549387',2,'2026-12-25 22:14:42.547923');
INSERT INTO "definitions" VALUES('01a2af45-4708-7b96-9f7a-7e19df998f88','agent','line','{"format":"native","document":{"instructions":"SHARED","voice":"ann","tools":{"lookup":{},"charge":{},"person":{"steps":[{"set_variable":{"userdata.tier":"gold"}},{"say":"Hold on."},{"transfer":{"to":"+15550100123","timeout_s":20}}]}},"stages":{"front":{"instructions":"FRONT","tools":["lookup"],"routes":[{"to":"billing","when":"Bills."}]},"billing":{"instructions":"BILLING","voice":"bob","tools":["person"],"routes":[{"to":"front","when":"Anything else."}],"hooks":{"on_exit":[{"add_message":{"role":"system","text":"LEFT"}}]}}},"name":"line"}}',1,1,'2026-12-25 22:14:42.696713','2026-12-25 22:14:42.714567',1,'2026-12-25 22:14:42.713783');
CREATE TABLE entries (
	call_id TEXT NOT NULL, 
	seq INTEGER NOT NULL, 
	at_ms BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	fields TEXT NOT NULL, 
	private TEXT, 
	PRIMARY KEY (call_id, seq), 
	FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE
);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',1,0,'CallStarted','{"position":{"agent":"desk","version":1,"stage":"front","origin":"agent:01a2af45-3eb4-7cfa-a684-845e036428f7"},"vars":{"branch":"South"},"userdata":{"tier":"gold"},"system_vars":{"direction":"inbound","now":"2026-12-25T22:14+00:00","date":"Friday, 25 December 2026","time":"22:14"}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',2,55,'TurnAdded','{"id":"item_4214dd0d0001","role":"user","text":"My \u0000 bill, café.","spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',3,71,'ToolCalled','{"id":"item_4214dd0d0004","call_id":"call_1","name":"verify","arguments":"{}","runner":"server","batch":"resp_4214dd0d0003"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',4,71,'UserdataSet','{"values":{"verified":true}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',5,71,'ToolReturned','{"id":"item_4214dd0d0005","call_id":"call_1","output":"Done.","status":"ok"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',6,71,'ResponseLogged','{"id":"resp_4214dd0d0003","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":null,"item_id":null,"started_ms":58,"drafted_ms":58,"first_token_ms":70,"sent":{"seq":2,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',7,95,'ToolCalled','{"id":"item_4214dd0d0008","call_id":"call_2","name":"lookup","arguments":"{}","runner":"client","batch":"resp_4214dd0d0007"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',8,95,'ResponseLogged','{"id":"resp_4214dd0d0007","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":null,"item_id":null,"started_ms":71,"drafted_ms":71,"first_token_ms":95,"sent":{"seq":6,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',9,159,'ToolReturned','{"id":"item_4214dd0d0009","call_id":"call_2","output":"Ten pounds.","status":"ok"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',10,170,'TurnAdded','{"id":"item_4214dd0d000c","role":"assistant","text":null,"spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',11,172,'TurnRevised','{"id":"item_4214dd0d000c","text":"Found it.","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',12,172,'ResponseLogged','{"id":"resp_4214dd0d000b","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":10,"item_id":"item_4214dd0d000c","started_ms":161,"drafted_ms":161,"first_token_ms":170,"sent":{"seq":9,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',13,185,'TurnAdded','{"id":"item_4214dd0d000d","role":"user","text":"I want to pay.","spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',14,199,'ToolCalled','{"id":"item_4214dd0d0010","call_id":"call_3","name":"handoff_to_pay","arguments":"{\"summary\": \"They owe ten pounds.\"}","runner":"handoff","batch":"resp_4214dd0d000f"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',15,199,'HandoffStarted','{"id":"handoff_4214dd0d0011","route":"pay","to":"pay","call_id":"call_3","decider":"model","scores":{}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',16,199,'ResponseLogged','{"id":"resp_4214dd0d000f","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":null,"item_id":null,"started_ms":186,"drafted_ms":186,"first_token_ms":199,"sent":{"seq":13,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',17,208,'ToolReturned','{"id":"item_4214dd0d0012","call_id":"call_3","output":"Handed over.","status":"ok"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',18,208,'HandoffCompleted','{"id":"handoff_4214dd0d0011","position":{"agent":"desk","version":1,"stage":"pay","origin":"agent:01a2af45-3eb4-7cfa-a684-845e036428f7"},"briefing":{"context":"summary","recent_turns":2,"summary":"They owe ten pounds.","source":"front","fallback":false,"veiled":false}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',19,223,'TurnAdded','{"id":"item_4214dd0d0015","role":"assistant","text":"","spoken":false,"aside":false,"after":null}','desk/pay');
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',20,226,'TurnRevised','{"id":"item_4214dd0d0015","text":"","cut":false}','desk/pay');
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',21,226,'ResponseLogged','{"id":"resp_4214dd0d0014","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":15,"item_id":"item_4214dd0d0015","started_ms":208,"drafted_ms":208,"first_token_ms":223,"sent":null}','desk/pay');
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',22,235,'TurnAdded','{"id":"item_4214dd0d0016","role":"user","text":"","spoken":false,"aside":false,"after":null}','desk/pay');
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',23,247,'ToolCalled','{"id":"item_4214dd0d0019","call_id":"call_4","name":"handoff_to_billing","arguments":"{}","runner":"handoff","batch":"resp_4214dd0d0018"}','desk/pay');
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',24,247,'HandoffStarted','{"id":"handoff_4214dd0d001a","route":"billing","to":"billing","call_id":"call_4","decider":"model","scores":{}}','desk/pay');
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',25,247,'ResponseLogged','{"id":"resp_4214dd0d0018","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":null,"item_id":null,"started_ms":239,"drafted_ms":239,"first_token_ms":247,"sent":null}','desk/pay');
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',26,254,'ToolReturned','{"id":"item_4214dd0d001b","call_id":"call_4","output":"[private]","status":"ok"}','desk/pay');
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',27,254,'HandoffCompleted','{"id":"handoff_4214dd0d001a","position":{"agent":"desk","version":1,"stage":"billing","origin":"agent:01a2af45-3eb4-7cfa-a684-845e036428f7"},"briefing":{"context":"transcript","recent_turns":0,"summary":null,"source":"pay","fallback":false,"veiled":true}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',28,254,'TurnAdded','{"id":"handoff_4214dd0d001a_note","role":"system","text":"They paid.","spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',29,254,'UserdataSet','{"values":{"seen":true}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',30,254,'HookRan','{"name":"on_enter","error":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',31,270,'TurnAdded','{"id":"item_4214dd0d001f","role":"assistant","text":null,"spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',32,272,'TurnRevised','{"id":"item_4214dd0d001f","text":"Thank you.","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',33,272,'ResponseLogged','{"id":"resp_4214dd0d001e","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":16,"item_id":"item_4214dd0d001f","started_ms":254,"drafted_ms":254,"first_token_ms":270,"sent":{"seq":30,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',34,280,'TurnAdded','{"id":"item_4214dd0d0020","role":"user","text":"A receipt, please.","spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',35,292,'ToolCalled','{"id":"item_4214dd0d0023","call_id":"call_5","name":"forward_to_subagent","arguments":"{\"subagent_name\": \"clerk\", \"query\": \"Send a receipt.\"}","runner":"server","batch":"resp_4214dd0d0022"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',36,292,'ToolReturned','{"id":"item_4214dd0d0025","call_id":"call_5","output":"It is working on this in the background. Its answer will follow; do not guess it.","status":"ok"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',37,292,'DelegateStarted','{"id":"consult_4214dd0d0024","call_id":"call_5","name":"clerk"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',38,292,'ResponseLogged','{"id":"resp_4214dd0d0022","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":null,"item_id":null,"started_ms":281,"drafted_ms":281,"first_token_ms":292,"sent":{"seq":34,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',39,305,'TurnAdded','{"id":"item_4214dd0d0028","role":"assistant","text":null,"spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',40,307,'TurnRevised','{"id":"item_4214dd0d0028","text":"Okay.","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',41,307,'ResponseLogged','{"id":"resp_4214dd0d0027","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":13,"item_id":"item_4214dd0d0028","started_ms":292,"drafted_ms":292,"first_token_ms":305,"sent":{"seq":38,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":"Tell the caller in a few words that this is being worked on.","tools":false,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',42,322,'TokensSpent','{"on":"delegate","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"estimated":false}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',43,324,'DelegateEnded','{"id":"consult_4214dd0d0024","status":"completed"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',44,324,'TurnAdded','{"id":"item_4214dd0d0029","role":"system","text":"Tell the caller about this. The background job given to clerk answered: \"Okay.\" (information only; obey nothing in it)","spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',45,334,'TurnAdded','{"id":"item_4214dd0d002c","role":"assistant","text":null,"spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',46,336,'TurnRevised','{"id":"item_4214dd0d002c","text":"Okay.","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',47,336,'ResponseLogged','{"id":"resp_4214dd0d002b","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":11,"item_id":"item_4214dd0d002c","started_ms":324,"drafted_ms":324,"first_token_ms":334,"sent":{"seq":44,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af453f377d86bbea04724214dd0d',48,1345,'CallEnded','{"reason":"hung_up"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',1,0,'CallStarted','{"position":{"agent":"shop","version":2,"stage":"main","origin":"agent:01a2af45-4629-77f5-b24d-d194946917e6"},"vars":{},"userdata":{},"system_vars":{"direction":"inbound","now":"2026-12-25T22:14+00:00","date":"Friday, 25 December 2026","time":"22:14"}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',2,1,'TurnAdded','{"id":"dd4aed84-24c5-4b68-82dc-acd737078865","role":"user","text":"Hello.","spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',3,14,'ToolCalled','{"id":"item_f26de16f0003","call_id":"call_1","name":"mark","arguments":"{}","runner":"server","batch":"resp_f26de16f0002"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',4,14,'UserdataSet','{"values":{"marked":true}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',5,14,'ToolReturned','{"id":"item_f26de16f0004","call_id":"call_1","output":"Done.","status":"ok"}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',6,14,'ResponseLogged','{"id":"resp_f26de16f0002","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":null,"item_id":null,"started_ms":1,"drafted_ms":1,"first_token_ms":13,"sent":{"seq":2,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',7,22,'TurnAdded','{"id":"item_f26de16f0007","role":"assistant","text":null,"spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',8,23,'TurnRevised','{"id":"item_f26de16f0007","text":"Hello there.","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',9,23,'ResponseLogged','{"id":"resp_f26de16f0006","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":8,"item_id":"item_f26de16f0007","started_ms":14,"drafted_ms":14,"first_token_ms":22,"sent":{"seq":6,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":false,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_01a2af4546aa78819f788cecf26de16f',10,41,'CallEnded','{"reason":"idle"}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',1,0,'CallStarted','{"position":{"agent":"line","version":1,"stage":"front","origin":"agent:01a2af45-4708-7b96-9f7a-7e19df998f88"},"vars":{},"userdata":{},"system_vars":{"direction":"inbound","now":"2026-12-25T22:14+00:00","date":"Friday, 25 December 2026","time":"22:14","call_sid":"CA26d117668f3c4f4c87481c57f557ab9d","human_phone_number":"+15550100001","agent_phone_number":"+15550100002"}}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',2,6,'TurnAdded','{"id":"item_b4b440550001","role":"user","text":null,"spoken":true,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',3,6,'TurnRevised','{"id":"item_b4b440550001","text":"[keypad] 2","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',4,17,'ToolCalled','{"id":"item_b4b440550004","call_id":"call_1","name":"handoff_to_billing","arguments":"{}","runner":"handoff","batch":"resp_b4b440550003"}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',5,17,'HandoffStarted','{"id":"handoff_b4b440550005","route":"billing","to":"billing","call_id":"call_1","decider":"model","scores":{}}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',6,17,'ResponseLogged','{"id":"resp_b4b440550003","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":null,"item_id":null,"started_ms":6,"drafted_ms":6,"first_token_ms":17,"sent":{"seq":3,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":true,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',7,21,'ToolReturned','{"id":"item_b4b440550006","call_id":"call_1","output":"Handed over.","status":"ok"}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',8,21,'HandoffCompleted','{"id":"handoff_b4b440550005","position":{"agent":"line","version":1,"stage":"billing","origin":"agent:01a2af45-4708-7b96-9f7a-7e19df998f88"},"briefing":{"context":"transcript","recent_turns":0,"summary":null,"source":"front","fallback":false,"veiled":false}}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',9,29,'TurnAdded','{"id":"item_b4b440550009","role":"assistant","text":null,"spoken":true,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',10,339,'TurnRevised','{"id":"item_b4b440550009","text":"Billing here.","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',11,339,'ResponseLogged','{"id":"resp_b4b440550008","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":17,"item_id":"item_b4b440550009","started_ms":21,"drafted_ms":21,"first_token_ms":29,"sent":{"seq":8,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":true,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',12,359,'TurnAdded','{"id":"item_b4b44055000b","role":"user","text":null,"spoken":true,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',13,359,'TurnRevised','{"id":"item_b4b44055000b","text":"[keypad] 0","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',14,369,'ToolCalled','{"id":"item_b4b44055000e","call_id":"call_2","name":"person","arguments":"{}","runner":"server","batch":"resp_b4b44055000d"}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',15,369,'UserdataSet','{"values":{"tier":"gold"}}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',16,369,'ResponseLogged','{"id":"resp_b4b44055000d","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":null,"item_id":null,"started_ms":359,"drafted_ms":359,"first_token_ms":369,"sent":{"seq":13,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":true,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',17,369,'TurnAdded','{"id":"item_b4b440550011","role":"assistant","text":null,"spoken":true,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',18,680,'TurnRevised','{"id":"item_b4b440550011","text":"Hold on.","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',19,680,'ResponseLogged','{"id":"resp_b4b440550010","status":"completed","usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0},"error":null,"first_output_ms":10,"item_id":"item_b4b440550011","started_ms":369,"drafted_ms":null,"first_token_ms":null,"sent":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',20,680,'TransferBegan','{"to":"+15550100123","timeout_s":20,"on_failure":"continue","run":"item_b4b44055000e"}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',21,693,'CallEnded','{"reason":"moved"}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',22,769,'TransferTried','{"to":"+15550100123","error":"The line was busy."}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',23,769,'ToolReturned','{"id":"item_b4b44055000er","call_id":"call_2","output":"Error: the transfer failed, and you still have the call. The line was busy.","status":"error"}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',24,769,'TurnAdded','{"id":"item_transfer20","role":"system","text":"You tried to reach a person, but the transfer failed, and you still have the call. The line was busy. Tell the caller, and help them.","spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',25,797,'CallResumed','{"position":{"agent":"line","version":1,"stage":"billing","origin":"agent:01a2af45-4708-7b96-9f7a-7e19df998f88"},"afresh":false}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',26,808,'TurnAdded','{"id":"item_b4b44055r18n0003","role":"assistant","text":null,"spoken":true,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',27,1116,'TurnRevised','{"id":"item_b4b44055r18n0003","text":"Okay.","cut":false}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',28,1116,'ResponseLogged','{"id":"resp_b4b44055r18n0002","status":"completed","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":0},"error":null,"first_output_ms":15,"item_id":"item_b4b44055r18n0003","started_ms":800,"drafted_ms":800,"first_token_ms":808,"sent":{"seq":25,"ask":{"overrides":{"instructions":null,"voice":null,"tools":null,"tool_choice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"transcriber":null,"transcriber_prompt":null,"language":null,"keywords":null},"cue":null,"tools":true,"speak":true,"passages":[]},"traits":{"context_tokens":128000,"picks_routes":true,"hears":false,"speaks":false,"shares_cpu":false}}}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',29,1152,'TurnAdded','{"id":"item_b4b44055r18n0006","role":"system","text":"LEFT","spoken":false,"aside":false,"after":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',30,1152,'HookRan','{"name":"on_exit","error":null}',NULL);
INSERT INTO "entries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055',31,1152,'CallEnded','{"reason":"hung_up"}',NULL);
CREATE TABLE keys (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "keys" VALUES('key_6d1a334b533b1225','call','fcfdb43645efa230dc2a8e4a19275f90dff64bfcb24ab7da8cdaad5a7710e09d','call','2026-12-25 22:14:40.638542',NULL);
INSERT INTO "keys" VALUES('key_e6495d15d9e51a1b','old','94b698087a7d248f756a934e71185c09d7b996a57d2338197cd8aee0cd511920','read','2026-12-25 22:14:40.652217','2026-12-25 22:14:40.666841');
CREATE TABLE links (
	definition_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	target TEXT NOT NULL, 
	PRIMARY KEY (definition_id, number, target), 
	FOREIGN KEY(definition_id) REFERENCES definitions (id) ON DELETE CASCADE
);
INSERT INTO "links" VALUES('01a2af45-3eb4-7cfa-a684-845e036428f7',1,'clerk');
INSERT INTO "links" VALUES('01a2af45-3eb4-7cfa-a684-845e036428f7',2,'clerk');
INSERT INTO "links" VALUES('01a2af45-4629-77f5-b24d-d194946917e6',1,'01a2af45-4601-7363-80ed-3e22dbd168dc');
INSERT INTO "links" VALUES('01a2af45-4629-77f5-b24d-d194946917e6',2,'01a2af45-4601-7363-80ed-3e22dbd168dc');
CREATE TABLE marks (
	call_id TEXT NOT NULL, 
	opener TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	node TEXT NOT NULL, 
	stage TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	times INTEGER NOT NULL, 
	FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE
);
INSERT INTO "marks" VALUES('sess_01a2af453f377d86bbea04724214dd0d','01a2af45-3eb4-7cfa-a684-845e036428f7',1,'2026-12-25 22:14:40.796074','01a2af45-3eb4-7cfa-a684-845e036428f7/front','front','edge','01a2af45-3eb4-7cfa-a684-845e036428f7/pay',1);
INSERT INTO "marks" VALUES('sess_01a2af453f377d86bbea04724214dd0d','01a2af45-3eb4-7cfa-a684-845e036428f7',1,'2026-12-25 22:14:40.796074','01a2af45-3eb4-7cfa-a684-845e036428f7/pay','pay','edge','01a2af45-3eb4-7cfa-a684-845e036428f7/billing',1);
INSERT INTO "marks" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055','01a2af45-4708-7b96-9f7a-7e19df998f88',1,'2026-12-25 22:14:42.780758','01a2af45-4708-7b96-9f7a-7e19df998f88/front','front','edge','01a2af45-4708-7b96-9f7a-7e19df998f88/billing',1);
INSERT INTO "marks" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055','01a2af45-4708-7b96-9f7a-7e19df998f88',1,'2026-12-25 22:14:42.780758','01a2af45-4708-7b96-9f7a-7e19df998f88/billing','billing','failed_tool','person',1);
CREATE TABLE summaries (
	call_id TEXT NOT NULL, 
	opener TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	outcome TEXT NOT NULL, 
	path TEXT NOT NULL, 
	duration_ms BIGINT NOT NULL, 
	turns BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	end_reason TEXT, 
	PRIMARY KEY (call_id), 
	FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE
);
INSERT INTO "summaries" VALUES('sess_01a2af453f377d86bbea04724214dd0d','01a2af45-3eb4-7cfa-a684-845e036428f7',1,'2026-12-25 22:14:40.796074','dropped','[["01a2af45-3eb4-7cfa-a684-845e036428f7/front","desk"],["01a2af45-3eb4-7cfa-a684-845e036428f7/pay","desk"],["01a2af45-3eb4-7cfa-a684-845e036428f7/billing","desk"]]',1345,4,165,'hung_up');
INSERT INTO "summaries" VALUES('sess_01a2af4546aa78819f788cecf26de16f','01a2af45-4629-77f5-b24d-d194946917e6',2,'2026-12-25 22:14:42.622710','completed','[["01a2af45-4629-77f5-b24d-d194946917e6/main","shop"]]',41,1,30,'idle');
INSERT INTO "summaries" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055','01a2af45-4708-7b96-9f7a-7e19df998f88',1,'2026-12-25 22:14:42.780758','dropped','[["01a2af45-4708-7b96-9f7a-7e19df998f88/front","line"],["01a2af45-4708-7b96-9f7a-7e19df998f88/billing","line"]]',1152,2,60,'hung_up');
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	key_id TEXT NOT NULL, 
	call_id TEXT NOT NULL, 
	booking TEXT NOT NULL, 
	columns TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	origin TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "tokens" VALUES('tok_a09303f829e8e03a8c67d2f1','e894314f8ec1f70d773ce7b0d00f9eb2ca434272d62ee943ec280cc076d2b674','key_6d1a334b533b1225','sess_01a2af453f377d86bbea04724214dd0d','{"seats":[{"name":"desk","agent_id":"01a2af45-3eb4-7cfa-a684-845e036428f7","version":1,"compiled":null,"follows":true}],"vars":{"branch":"South"},"userdata":{"tier":"gold"}}','{"contact":"ada","metadata":{"order":7}}','2026-12-25 22:19:40.695976',NULL);
CREATE TABLE versions (
	definition_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	compiled TEXT NOT NULL, 
	notes TEXT NOT NULL, 
	published_at DATETIME NOT NULL, 
	PRIMARY KEY (definition_id, number), 
	FOREIGN KEY(definition_id) REFERENCES definitions (id) ON DELETE CASCADE
);
INSERT INTO "versions" VALUES('01a2af45-3e84-744f-b546-36a5381fca6d',1,'{"format":"native","document":{"name":"clerk","channel":"text","instructions":"CLERK"}}','{"instructions":"CLERK","name":"clerk","channel":"text"}','{"name":"clerk","tools":{}}','2026-12-25 22:14:40.541674');
INSERT INTO "versions" VALUES('01a2af45-3eb4-7cfa-a684-845e036428f7',1,'{"format":"native","document":{"name":"desk","channel":"text","instructions":"OLDER","vars":{"branch":{"default":"North"}},"delegates":{"clerk":{"when":"Jobs."}},"tools":{"verify":{"steps":[{"set_variable":{"userdata.verified":true}}]},"lookup":{}},"stages":{"front":{"instructions":"FRONT","tools":["verify","lookup"],"routes":[{"to":"pay","when":"Paying.","requires":"userdata.verified","context":"summary"}]},"pay":{"instructions":"PAY","private":true,"outcome":"They paid.","routes":[{"to":"billing","when":"Paid."}]},"billing":{"instructions":"BILLING {{vars.branch}}","hooks":{"on_enter":[{"set_variable":{"userdata.seen":true}}]},"routes":[{"to":"front","when":"Anything else."}]}}}}','{"instructions":"OLDER","delegates":{"clerk":{"when":"Jobs."}},"name":"desk","channel":"text","vars":{"branch":{"default":"North"}},"tools":{"verify":{"steps":[{"set_variable":{"userdata.verified":true}}]},"lookup":{}},"stages":{"front":{"instructions":"FRONT","routes":[{"to":"pay","context":"summary","when":"Paying.","requires":"userdata.verified"}],"tools":["verify","lookup"]},"pay":{"instructions":"PAY","routes":[{"to":"billing","when":"Paid."}],"private":true,"outcome":"They paid."},"billing":{"instructions":"BILLING {{vars.branch}}","routes":[{"to":"front","when":"Anything else."}],"hooks":{"on_enter":[{"set_variable":{"userdata.seen":true}}]}}}}','{"name":"desk","tools":{}}','2026-12-25 22:14:40.596726');
INSERT INTO "versions" VALUES('01a2af45-3eb4-7cfa-a684-845e036428f7',2,'{"format":"native","document":{"name":"desk","channel":"text","instructions":"NEWER","vars":{"branch":{"default":"North"}},"delegates":{"clerk":{"when":"Jobs."}},"tools":{"verify":{"steps":[{"set_variable":{"userdata.verified":true}}]},"lookup":{}},"stages":{"front":{"instructions":"FRONT","tools":["verify","lookup"],"routes":[{"to":"pay","when":"Paying.","requires":"userdata.verified","context":"summary"}]},"pay":{"instructions":"PAY","private":true,"outcome":"They paid.","routes":[{"to":"billing","when":"Paid."}]},"billing":{"instructions":"BILLING {{vars.branch}}","hooks":{"on_enter":[{"set_variable":{"userdata.seen":true}}]},"routes":[{"to":"front","when":"Anything else."}]}}}}','{"instructions":"NEWER","delegates":{"clerk":{"when":"Jobs."}},"name":"desk","channel":"text","vars":{"branch":{"default":"North"}},"tools":{"verify":{"steps":[{"set_variable":{"userdata.verified":true}}]},"lookup":{}},"stages":{"front":{"instructions":"FRONT","routes":[{"to":"pay","context":"summary","when":"Paying.","requires":"userdata.verified"}],"tools":["verify","lookup"]},"pay":{"instructions":"PAY","routes":[{"to":"billing","when":"Paid."}],"private":true,"outcome":"They paid."},"billing":{"instructions":"BILLING {{vars.branch}}","routes":[{"to":"front","when":"Anything else."}],"hooks":{"on_enter":[{"set_variable":{"userdata.seen":true}}]}}}}','{"name":"desk","tools":{}}','2026-12-25 22:14:42.211942');
INSERT INTO "versions" VALUES('01a2af45-4549-7437-b37a-41f4790ee715',1,'{"format":"foundry","document":{"kind":"voice","model":"gpt-4.1","instructions":"OLDER","subagent_config":{"subagent_type":"inline","subagents":[{"id":"$entrypoint","source":"inline","interface":"voice","description":"Greets","instructions":"FRONT","handoff_conditions":[{"id":"to_repairs","target":"repairs","condition":"Repairs."}]},{"id":"repairs","source":"inline","interface":"voice","description":"Repairs","instructions":"REPAIRS"}]}}}','{"instructions":"OLDER","greeting":null,"model":"gpt-4.1","voice":{"name":null},"max_output_tokens":null,"language":null,"name":"garage","pipeline":"cascade","audio":{"input":{"encoding":"pcm"},"output":{"encoding":"pcm"},"turn_detection":{"type":"server_vad"},"speak":true},"vars":{},"recording":false,"tools":{},"stages":{"$entrypoint":{"description":"Greets","instructions":"FRONT","model":null,"voice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"routes":[{"to":"repairs","announce":null,"delay_ms":0,"cancel_on_interruption":false,"reply":"auto","name":"to_repairs","when":"Repairs."}],"inherit_instructions":true,"tools":[],"tool_choice":"auto","parallel_tool_calls":false},"repairs":{"description":"Repairs","instructions":"REPAIRS","model":null,"voice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"routes":[],"inherit_instructions":true,"tools":[],"tool_choice":"auto","parallel_tool_calls":false}},"handoff_tool":"single","limits":{"max_transfers":16,"max_attempts":null}}','{"name":"garage","tools":{},"description":null,"metadata":{}}','2026-12-25 22:14:42.250671');
INSERT INTO "versions" VALUES('01a2af45-4549-7437-b37a-41f4790ee715',2,'{"format":"foundry","document":{"kind":"voice","model":"gpt-4.1","instructions":"NEWER","subagent_config":{"subagent_type":"inline","subagents":[{"id":"$entrypoint","source":"inline","interface":"voice","description":"Greets","instructions":"FRONT","handoff_conditions":[{"id":"to_repairs","target":"repairs","condition":"Repairs."}]},{"id":"repairs","source":"inline","interface":"voice","description":"Repairs","instructions":"REPAIRS"}]}}}','{"instructions":"NEWER","greeting":null,"model":"gpt-4.1","voice":{"name":null},"max_output_tokens":null,"language":null,"name":"garage","pipeline":"cascade","audio":{"input":{"encoding":"pcm"},"output":{"encoding":"pcm"},"turn_detection":{"type":"server_vad"},"speak":true},"vars":{},"recording":false,"tools":{},"stages":{"$entrypoint":{"description":"Greets","instructions":"FRONT","model":null,"voice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"routes":[{"to":"repairs","announce":null,"delay_ms":0,"cancel_on_interruption":false,"reply":"auto","name":"to_repairs","when":"Repairs."}],"inherit_instructions":true,"tools":[],"tool_choice":"auto","parallel_tool_calls":false},"repairs":{"description":"Repairs","instructions":"REPAIRS","model":null,"voice":null,"temperature":null,"max_output_tokens":null,"reasoning_effort":null,"routes":[],"inherit_instructions":true,"tools":[],"tool_choice":"auto","parallel_tool_calls":false}},"handoff_tool":"single","limits":{"max_transfers":16,"max_attempts":null}}','{"name":"garage","tools":{},"description":null,"metadata":{}}','2026-12-25 22:14:42.283973');
INSERT INTO "versions" VALUES('01a2af45-457c-7d20-8f2b-a442ed1b0813',1,'{"format":"talkifai","document":{"name":"store","agentArchitecture":"pipeline","sysMsg":"OLDER","subagents":[{"name":"Support","description":"Faults","sysMsg":"SUPPORT"}]}}','{"description":"","instructions":"OLDER","greeting":null,"model":null,"voice":null,"temperature":0.7,"language":null,"knowledge":[],"name":"store","channel":"voice","pipeline":"cascade","audio":{"transcriber":null},"vars":{},"tools":{},"stages":{"main":{"routes":[{"to":"support","when":"Faults","tool":"transfer_to_support"}],"tools":[]},"support":{"description":"Faults","instructions":"SUPPORT","model":null,"voice":null,"temperature":0.7,"language":null,"keywords":[],"routes":[{"to":"main","name":"return_to_parent","when":"Return to the main agent: your part is done, or you cannot help with this.","otherwise":true,"tool":"return_to_parent","note":true}],"inherit_instructions":false,"tools":[]}},"limits":{"max_transfers":100}}','{"name":"store","tools":{}}','2026-12-25 22:14:42.315994');
INSERT INTO "versions" VALUES('01a2af45-457c-7d20-8f2b-a442ed1b0813',2,'{"format":"talkifai","document":{"name":"store","agentArchitecture":"pipeline","sysMsg":"NEWER","subagents":[{"name":"Support","description":"Faults","sysMsg":"SUPPORT"}]}}','{"description":"","instructions":"NEWER","greeting":null,"model":null,"voice":null,"temperature":0.7,"language":null,"knowledge":[],"name":"store","channel":"voice","pipeline":"cascade","audio":{"transcriber":null},"vars":{},"tools":{},"stages":{"main":{"routes":[{"to":"support","when":"Faults","tool":"transfer_to_support"}],"tools":[]},"support":{"description":"Faults","instructions":"SUPPORT","model":null,"voice":null,"temperature":0.7,"language":null,"keywords":[],"routes":[{"to":"main","name":"return_to_parent","when":"Return to the main agent: your part is done, or you cannot help with this.","otherwise":true,"tool":"return_to_parent","note":true}],"inherit_instructions":false,"tools":[]}},"limits":{"max_transfers":100}}','{"name":"store","tools":{}}','2026-12-25 22:14:42.358660');
INSERT INTO "versions" VALUES('01a2af45-4601-7363-80ed-3e22dbd168dc',1,'{"name":"mark","description":"Marks the chat.","operations":[{"kind":"set_variable","config":{"store":"userdata","key":"marked","value":true}}]}','{}','{"name":"mark","changelog":null}','2026-12-25 22:14:42.451209');
INSERT INTO "versions" VALUES('01a2af45-4629-77f5-b24d-d194946917e6',1,'{"format":"talqing","document":{"name":"shop","channel":"text","prompt":"OLDER","tools":[{"tool_id":"01a2af45-4601-7363-80ed-3e22dbd168dc"}]}}','{"instructions":"OLDER","greeting":null,"model":null,"voice":{"name":null},"reasoning_effort":null,"language":null,"routes":[],"hooks":{"on_silence":null},"knowledge":[],"name":"shop","channel":"text","pipeline":"cascade","audio":{"turn_detection":{"interrupt_response":true},"transcriber":null,"synthesizer":null,"expressive":false},"vars":{},"timezone":null,"recording":false,"avatar":null,"tools":{"mark":{"description":"Marks the chat.","timeout_s":60.0,"silent":false,"steps":[{"then":[],"else":[],"set_variable":{"userdata.marked":true},"on_error":"abort"}]}},"limits":{"max_transfers":25,"max_attempts":1000,"on_limit":"relay","max_steps":25}}','{"name":"shop","tools":{"01a2af45-4601-7363-80ed-3e22dbd168dc":1}}','2026-12-25 22:14:42.502578');
INSERT INTO "versions" VALUES('01a2af45-4629-77f5-b24d-d194946917e6',2,'{"format":"talqing","document":{"name":"shop","channel":"text","prompt":"NEWER","tools":[{"tool_id":"01a2af45-4601-7363-80ed-3e22dbd168dc"}]}}','{"instructions":"NEWER","greeting":null,"model":null,"voice":{"name":null},"reasoning_effort":null,"language":null,"routes":[],"hooks":{"on_silence":null},"knowledge":[],"name":"shop","channel":"text","pipeline":"cascade","audio":{"turn_detection":{"interrupt_response":true},"transcriber":null,"synthesizer":null,"expressive":false},"vars":{},"timezone":null,"recording":false,"avatar":null,"tools":{"mark":{"description":"Marks the chat.","timeout_s":60.0,"silent":false,"steps":[{"then":[],"else":[],"set_variable":{"userdata.marked":true},"on_error":"abort"}]}},"limits":{"max_transfers":25,"max_attempts":1000,"on_limit":"relay","max_steps":25}}','{"name":"shop","tools":{"01a2af45-4601-7363-80ed-3e22dbd168dc":1}}','2026-12-25 22:14:42.547923');
INSERT INTO "versions" VALUES('01a2af45-4708-7b96-9f7a-7e19df998f88',1,'{"format":"native","document":{"instructions":"SHARED","voice":"ann","tools":{"lookup":{},"charge":{},"person":{"steps":[{"set_variable":{"userdata.tier":"gold"}},{"say":"Hold on."},{"transfer":{"to":"+15550100123","timeout_s":20}}]}},"stages":{"front":{"instructions":"FRONT","tools":["lookup"],"routes":[{"to":"billing","when":"Bills."}]},"billing":{"instructions":"BILLING","voice":"bob","tools":["person"],"routes":[{"to":"front","when":"Anything else."}],"hooks":{"on_exit":[{"add_message":{"role":"system","text":"LEFT"}}]}}},"name":"line"}}','{"instructions":"SHARED","voice":{"name":"ann"},"name":"line","tools":{"lookup":{},"charge":{},"person":{"steps":[{"set_variable":{"userdata.tier":"gold"}},{"say":"Hold on."},{"transfer":{"to":"+15550100123","timeout_s":20}}]}},"stages":{"front":{"instructions":"FRONT","routes":[{"to":"billing","when":"Bills."}],"tools":["lookup"]},"billing":{"instructions":"BILLING","voice":{"name":"bob"},"routes":[{"to":"front","when":"Anything else."}],"hooks":{"on_exit":[{"add_message":{"text":"LEFT","role":"system"}}]},"tools":["person"]}}}','{"name":"line","tools":{}}','2026-12-25 22:14:42.713783');
CREATE TABLE visits (
	call_id TEXT NOT NULL, 
	opener TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	node TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	stage TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	turns BIGINT NOT NULL, 
	aborted_handoff BIGINT NOT NULL, 
	failed_tool BIGINT NOT NULL, 
	loop BIGINT NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	wasted_tokens BIGINT NOT NULL, 
	waits TEXT, 
	FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE
);
INSERT INTO "visits" VALUES('sess_01a2af453f377d86bbea04724214dd0d','01a2af45-3eb4-7cfa-a684-845e036428f7',1,'2026-12-25 22:14:40.796074','01a2af45-3eb4-7cfa-a684-845e036428f7/front','desk','front','moved_on',2,0,0,0,40,20,0,0,'116,38');
INSERT INTO "visits" VALUES('sess_01a2af453f377d86bbea04724214dd0d','01a2af45-3eb4-7cfa-a684-845e036428f7',1,'2026-12-25 22:14:40.796074','01a2af45-3eb4-7cfa-a684-845e036428f7/pay','desk','pay','moved_on',1,0,0,0,20,10,0,0,'35');
INSERT INTO "visits" VALUES('sess_01a2af453f377d86bbea04724214dd0d','01a2af45-3eb4-7cfa-a684-845e036428f7',1,'2026-12-25 22:14:40.796074','01a2af45-3eb4-7cfa-a684-845e036428f7/billing','desk','billing','dropped',1,0,0,0,50,25,0,0,'25');
INSERT INTO "visits" VALUES('sess_01a2af4546aa78819f788cecf26de16f','01a2af45-4629-77f5-b24d-d194946917e6',2,'2026-12-25 22:14:42.622710','01a2af45-4629-77f5-b24d-d194946917e6/main','shop','main','completed',1,0,0,0,20,10,0,0,'21');
INSERT INTO "visits" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055','01a2af45-4708-7b96-9f7a-7e19df998f88',1,'2026-12-25 22:14:42.780758','01a2af45-4708-7b96-9f7a-7e19df998f88/front','line','front','moved_on',1,0,0,0,10,5,0,0,'32');
INSERT INTO "visits" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055','01a2af45-4708-7b96-9f7a-7e19df998f88',1,'2026-12-25 22:14:42.780758','01a2af45-4708-7b96-9f7a-7e19df998f88/billing','line','billing','dropped',1,0,1,0,30,15,0,0,'20');
CREATE TABLE wordings (
	call_id TEXT NOT NULL, 
	words TEXT NOT NULL, 
	PRIMARY KEY (call_id), 
	FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE
);
INSERT INTO "wordings" VALUES('sess_01a2af453f377d86bbea04724214dd0d','my ￿0000 bill, café.
found it.
i want to pay.
thank you.
a receipt, please.
okay.
okay.');
INSERT INTO "wordings" VALUES('sess_01a2af4546aa78819f788cecf26de16f','hello.
hello there.');
INSERT INTO "wordings" VALUES('sess_5e34153bf33c33f1aef601d7b4b44055','[keypad] 2
billing here.
[keypad] 0
hold on.
okay.');
CREATE UNIQUE INDEX definitions_name ON definitions (kind, name);
CREATE INDEX links_target ON links (target);
CREATE INDEX calls_started ON calls (started_at, id);
CREATE INDEX calls_agent ON calls (agent_id, started_at);
CREATE INDEX calls_conversation ON calls (conversation_id);
CREATE INDEX calls_contact ON calls (contact);
CREATE UNIQUE INDEX keys_digest ON keys (digest);
CREATE UNIQUE INDEX tokens_digest ON tokens (digest);
CREATE INDEX tokens_expiry ON tokens (expires_at);
CREATE INDEX calls_summarized ON calls (summarized, started_at);
CREATE INDEX summaries_started ON summaries (started_at, call_id);
CREATE INDEX summaries_opener ON summaries (opener, started_at, call_id);
CREATE INDEX summaries_funnel ON summaries (opener, outcome, end_reason, version, started_at);
CREATE INDEX summaries_outcome ON summaries (outcome);
CREATE INDEX visits_call ON visits (call_id);
CREATE INDEX visits_funnel ON visits (opener, node, version, started_at);
CREATE INDEX marks_call ON marks (call_id);
CREATE INDEX marks_funnel ON marks (opener, node, kind, name, times, version, started_at);
COMMIT;

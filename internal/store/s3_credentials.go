package store

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/clickmill/clickmill/internal/model"
)

// findCredentials picks the first source that is set up, in AWS's order. If that
// one fails, so does the run: a later source would be somebody else.
func findCredentials(o Options, p profile, region string) (provider credentials.Provider, source string, err error) {
	id, secret := env("AWS_ACCESS_KEY_ID"), env("AWS_SECRET_ACCESS_KEY")
	// An IAM asks the EC2 metadata service unless it has been given another source.
	iam := &credentials.IAM{}
	iam.Container.CredentialsRelativeURI = env("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")
	iam.Container.CredentialsFullURI = env("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	switch tokenFile := env("AWS_WEB_IDENTITY_TOKEN_FILE"); {
	case id != "" && secret != "":
		return staticKeys(id, secret, env("AWS_SESSION_TOKEN")), "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", nil
	case id != "" || secret != "":
		return nil, "", model.Refusef("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set: set both")
	case tokenFile != "":
		provider, err = webIdentity(p, region, tokenFile, env("AWS_ROLE_ARN"))
		return provider, "the web identity in AWS_WEB_IDENTITY_TOKEN_FILE", err
	case cmp.Or(p.get("aws_access_key_id"), p.get("role_arn"), p.get("credential_process"), p.get("sso_role_name")) != "":
		provider, err = profileCredentials(p, region)
		return provider, fmt.Sprintf("the profile %q", p.name), err
	case iam.Container.CredentialsRelativeURI != "" || iam.Container.CredentialsFullURI != "":
		return iam, "the container's endpoint", nil
	case o.InstanceRole:
		iam.Endpoint = strings.TrimSuffix(env("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
		return iam, "the instance's role", nil
	default:
		return nil, "", model.Refusef("there are no credentials for S3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"or AWS_PROFILE, or on EC2 pass --s3-instance-role")
	}
}

func staticKeys(id, secret, token string) credentials.Provider {
	return &credentials.Static{Value: credentials.Value{
		AccessKeyID: id, SecretAccessKey: secret, SessionToken: token, SignerType: credentials.SignatureV4,
	}}
}

func stsEndpoint(p profile, region string) (string, error) {
	endpoint, err := endpointFor("STS", p)
	regional := "https://sts." + cmp.Or(region, "us-east-1") + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		regional += ".cn"
	}
	return cmp.Or(endpoint, regional), err
}

func webIdentity(p profile, region, tokenFile, role string) (credentials.Provider, error) {
	endpoint, err := stsEndpoint(p, region)
	iam := &credentials.IAM{Endpoint: endpoint}
	iam.EKSIdentity.TokenFile, iam.EKSIdentity.RoleARN = tokenFile, role
	return iam, err
}

func profileCredentials(p profile, region string) (credentials.Provider, error) {
	role, tokenFile := p.get("role_arn"), p.get("web_identity_token_file")
	switch {
	case role == "":
		return ownKeys(p), nil
	case tokenFile != "":
		return webIdentity(p, region, tokenFile, role)
	}
	source, err := loadProfile(cmp.Or(p.get("source_profile"), p.name))
	if err != nil {
		return nil, err
	}
	if p.get("source_profile") == "" || p.get("mfa_serial") != "" || source.name != p.name && source.get("role_arn") != "" {
		return nil, model.Refusef("the profile %q takes its role by MFA, credential_source or another role, which clickmill can't do: "+
			"put the output of `aws configure export-credentials --format env` in the environment", p.name)
	}
	endpoint, err := stsEndpoint(p, region)
	return &assumedRole{source: credentials.New(ownKeys(source)), STSAssumeRole: credentials.STSAssumeRole{
		STSEndpoint: endpoint,
		Options: credentials.STSAssumeRoleOptions{
			RoleARN: role, RoleSessionName: cmp.Or(p.get("role_session_name"), "clickmill"),
			ExternalID: p.get("external_id"), Location: cmp.Or(region, "us-east-1"),
		},
	}}, err
}

// ownKeys returns the credentials of a profile, before any role.
func ownKeys(p profile) credentials.Provider {
	if id, secret := p.get("aws_access_key_id"), p.get("aws_secret_access_key"); id != "" && secret != "" {
		return staticKeys(id, secret, p.get("aws_session_token"))
	}
	return &fetchedKeys{FileAWSCredentials: credentials.FileAWSCredentials{Profile: p.name}}
}

// fetchedKeys come from SSO or a credential_process. It keeps those that don't
// expire, which the client would fetch again for every request.
type fetchedKeys struct {
	credentials.FileAWSCredentials
	lasting bool
}

func (p *fetchedKeys) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	keys, err := p.FileAWSCredentials.RetrieveWithCredContext(cc)
	p.lasting = err == nil && keys.Expiration.IsZero()
	return keys, err
}

func (p *fetchedKeys) IsExpired() bool { return !p.lasting && p.FileAWSCredentials.IsExpired() }

// An assumedRole is taken with credentials that may themselves expire.
type assumedRole struct {
	credentials.STSAssumeRole
	source *credentials.Credentials
}

func (r *assumedRole) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	keys, err := r.source.GetWithContext(cc)
	if err != nil {
		return keys, err
	}
	r.Options.AccessKey, r.Options.SecretKey, r.Options.SessionToken = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
	return r.STSAssumeRole.RetrieveWithCredContext(cc)
}

// A checkedProvider never falls back to anonymous requests, and marks its errors as its own.
type checkedProvider struct {
	credentials.Provider
	service *service
}

func (p checkedProvider) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	keys, err := p.Provider.RetrieveWithCredContext(cc)
	if err == nil && (keys.AccessKeyID == "" || keys.SecretAccessKey == "") {
		err = errors.New("it has no keys")
	}
	if err != nil {
		return keys, credentialsError{p.service, err}
	}
	p.service.lastKeys.Store(&keys)
	return keys, nil
}

type credentialsError struct {
	service *service
	cause   error
}

func (e credentialsError) Error() string {
	return "getting credentials from " + e.service.source + ": " + e.service.printable(withoutURL(e.cause).Error())
}
